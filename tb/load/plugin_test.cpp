#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kExample = R"( --plugin "$SOURCE/sim/examples/policies/my_policies.cpp")";
/// A cycle through 128 pages, with room for 96.
constexpr const char* kCycle =
    "read_bw -s 64 -t 1 -n 2000 --working_set 512KiB --set dma.tlb_entries=96";

class Plugin : public testing::Test {
 protected:
  Plugin() { setenv("XDG_CACHE_HOME", PVRDMA_SIM_BINARY "-test-cache", 1); }

  static Finished with_source(const std::string& source, const std::string& flags = "") {
    return sim(std::string("run ") + kCycle + flags + " --plugin " +
               save("mine.cpp", "#include \"model/core/policies.h\"\n" + source));
  }

 private:
  Scratch scratch_;
};

TEST_F(Plugin, MruKeepsItsShareOfACycleThatLruLosesWhole) {
  ASSERT_THAT(
      sim(std::string("sweep ") + kCycle + kExample + " --vary dma.tlb_policy=lru,mru --out s"),
      Succeeds());
  const Json points = json_file("s/results.json").at("points");
  EXPECT_EQ(miss_ratio(points.at(0).at("results").at(0), "translation", "node.1"), 1);
  EXPECT_NEAR(miss_ratio(points.at(1).at("results").at(0), "translation", "node.1"),
              (128.0 - 96) / 127, 0.02);
  EXPECT_THAT(points.at(1).at("command").get<std::string>(), HasSubstr("--plugin"));
}

TEST_F(Plugin, ShortestFirstSparesASmallRequestTheOthersTurns) {
  const std::string run =
      save("s.toml",
           "schema=1\n[params]\nqp.send_engines=1\nqp.tx_buffer='32KiB'\n"
           "[[flow]]\nsrc=0\ndst=1\nop='write'\ncount=20\nstart='50us'\n"
           "[[flow]]\nsrc=0\ndst=1\nop='write'\nsize='1MiB'\nqps=16\ncount=16\n") +
      kExample + " --set qp.scheduler=";
  const auto mean_ns = [&run](const char* policy) -> double {
    return first_result(run + policy).at("latency_ns").at("mean");
  };
  // Up to 16 packets of 334 ns go ahead of it.
  EXPECT_NEAR(mean_ns("round_robin") - mean_ns("shortest_first"), 15 * 334, 2 * 334);
}

TEST_F(Plugin, FaultsAreNamed) {
  EXPECT_THAT(sim("run read_lat --plugin none.cpp"), Exits(2, "no such file"));
  EXPECT_THAT(sim("run read_lat --plugin " + save("text.so", "text")), Exits(2, "cannot load it"));
  EXPECT_THAT(sim("run read_lat --set qp.scheduler=mine"), Exits(2, "unknown value 'mine'"));
  EXPECT_THAT(with_source("int = 1;"), Exits(2, "mine.cpp:2"));
  EXPECT_THAT(with_source(""), Exits(2, "adds no policy"));
  EXPECT_THAT(with_source(R"(bool b = pvrdma::add_replacement("lru", {});)"),
              Exits(2, "already a policy named 'lru'"));
  EXPECT_THAT(with_source(R"(struct P : pvrdma::ReplacementPolicy {
    void on_fill(std::uint32_t, std::uint64_t) override {}
    void on_hit(std::uint32_t) override {}
    std::uint32_t victim() override { return 96; }
  };
  bool b = pvrdma::add_replacement("p", [](std::uint32_t) { return std::make_unique<P>(); });)",
                          " --set dma.tlb_policy=p"),
              Exits(1, "chose slot 96 of a cache of 96"));
}

using SlowPlugin = Plugin;

TEST_F(SlowPlugin, ALibraryBuiltAgainstTheInstalledPackageWorksWithExplain) {
  ASSERT_THAT(
      shell(R"(cmake --install "${SIM%/bin/*}" --prefix p && c++ -std=c++20 -shared -fPIC )"
            "-Ip/include/pvrdma p/share/pvrdma-sim/examples/policies/my_policies.cpp -o mine.so"),
      Succeeds());
  const Finished run =
      shell(std::string("p/bin/pvrdma-sim explain ") + kCycle + " --plugin mine.so");
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.out, testing::ContainsRegex("mru +\\+[0-9]{2}\\."));
  EXPECT_THAT(shell(std::string("p/bin/pvrdma-sim run ") + kCycle +
                    " --set dma.tlb_policy=mru "
                    "--plugin p/share/pvrdma-sim/examples/policies/my_policies.cpp"),
              Succeeds());
}

}  // namespace
}  // namespace pvrdma::sim
