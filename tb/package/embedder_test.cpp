// What an embedder needs, from an installation that has been moved.

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <string>

#include "tb/cli/package.h"

namespace pvrdma::sim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class SlowEmbedder : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(shell(R"(cmake --install "${SIM%/bin/*}" --prefix first && mv first moved)"),
                Succeeds());
  }

  static Finished build(const std::string& folder, const std::string& target) {
    return shell(kConfigureExamples + folder +
                 " -DCMAKE_PREFIX_PATH=$PWD/moved && ninja -C examples " + target);
  }
  static Finished build_example(const std::string& name) {
    return build("moved/share/pvrdma-sim/examples/embedding", name);
  }

 private:
  Scratch scratch_;
};

/// When the first host of two_adapters saw its completion.
double completion_ns(const std::string& arguments) {
  const Finished run = shell("examples/two_adapters " + arguments);
  std::smatch time;
  const std::regex line(kForeignPlatformSays + R"( at (\d+) ([pnu])s)");
  EXPECT_TRUE(std::regex_search(run.out, time, line)) << run;
  return std::stod(time[1]) * (time[2] == "p" ? 1e-3 : time[2] == "n" ? 1 : 1e3);
}

TEST_F(SlowEmbedder, BareAdaptersShareACableAndAPresetByNameOrFile) {
  ASSERT_THAT(build_example("two_adapters"), Succeeds());
  const double fast = completion_ns("pvrdma 100Gbps");
  // With the FCS, preamble and gap, the WRITE is 130 bytes and its ACK 86. The processor polls
  // every 50 ns.
  EXPECT_NEAR(completion_ns("pvrdma 100Mbps") - fast, (130 + 86) * 8 * (10 - 0.01), 50);

  save("far.toml", "schema = 1\nbase = \"pvrdma\"\n[params]\nlink.delay = \"5010ns\"\n");
  EXPECT_NEAR(completion_ns("far.toml 100Gbps") - fast, 2 * 5000, 50);
  const Finished unknown = shell("examples/two_adapters conectx5 100Gbps");
  EXPECT_NE(unknown.code, 0);
  EXPECT_THAT(unknown.out, HasSubstr("connectx5"));
}

TEST_F(SlowEmbedder, AnOwnWalkerTakesThePlaceOfTheBuiltInOne) {
  ASSERT_THAT(build_example("own_walker"), Succeeds());
  const Finished run = shell("examples/own_walker");
  // The source and the target are two pages of one table, so the second walk needs one read.
  EXPECT_THAT(run.out, HasSubstr("own walker: 2 walks, 3 reads"));
  EXPECT_NE(run.out.find(kForeignPlatformSays), run.out.rfind(kForeignPlatformSays)) << run;
  std::smatch reads;
  ASSERT_TRUE(std::regex_search(run.out, reads, std::regex(R"(built_in: (\d+) .*\nown: (\d+) )")))
      << run;
  EXPECT_EQ(std::stoi(reads[1]) - std::stoi(reads[2]), 1);
}

TEST_F(SlowEmbedder, AnOwnWorkloadGetsTheReportsOfRun) {
  ASSERT_THAT(build_example("profiled_workload"), Succeeds());
  const Finished run = shell("examples/profiled_workload connectx5");
  ASSERT_THAT(run, Succeeds());
  EXPECT_THAT(run.out, AllOf(HasSubstr("Preset connectx5"), HasSubstr("Where the time went")));
  EXPECT_THAT(load("append.html"),
              AllOf(HasSubstr("append.0.1.fetch_add"), HasSubstr("Chart.js v")));

  save("writes.toml", R"(schema = 1
                         [[flow]]
                         name = "writes"
                         src = 0
                         dst = 1
                         op = "write"
                         size = 256
                         depth = 1
                         warmup = 10)");
  ASSERT_THAT(sim("run writes.toml --preset connectx5 --json run.json"), Succeeds());
  const auto expected = nlohmann::json::parse(load("run.json"));
  const auto own = nlohmann::json::parse(load("append.json"));
  for (const char* key : {"params", "preset", "prediction", "slice", "seed"})
    EXPECT_EQ(own.at(key), expected.at(key)) << key;
  for (const auto& [key, value] : expected.items()) EXPECT_TRUE(own.contains(key)) << key;
  const auto& writes = own.at("results").at(1);
  EXPECT_EQ(writes.at("completed"), 1000);
  // The median, since only the log's WRITEs miss in the translation cache.
  const auto median = [](const nlohmann::json& result) {
    return result.at("latency_ns").at("p50").get<double>();
  };
  EXPECT_NEAR(median(writes), median(expected.at("results").at(0)), 10);
}

TEST_F(SlowEmbedder, VerbsHAloneLinksAndDiagnosticsAreSystemCWarnings) {
  std::filesystem::create_directory("own");
  save("own/CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.25)
      project(own CXX)
      set(CMAKE_DISABLE_FIND_PACKAGE_tomlplusplus ON) # Only the tools may need it.
      find_package(pvrdma 0.1 REQUIRED)
      foreach(entry sc_main main)
        add_executable(${entry} own.cpp)
        target_compile_definitions(${entry} PRIVATE ENTRY=${entry})
        target_link_libraries(${entry} PRIVATE pvrdma::sim)
      endforeach())");
  save("own/own.cpp", R"(
      #include "sim/verbs/verbs.h"
      int ENTRY(int, char*[]) {
        using namespace pvrdma::verbs;
        pvrdma::Reports reports;
        Cluster cluster(reports);
        Process process(cluster, 0);
        MemoryRegion memory(process, 8);
        CompletionQueue cq(process, 4);
        QueuePair qp(process, cq);
        QueuePair peer(process, cq);
        qp.connect(peer.address());
        peer.connect(qp.address());
        qp.post_send({.opcode = pvrdma::abi::WrOpcode::rdma_write, .sges = memory.sge(0, 8),
                      .remote_address = memory.address(), .rkey = memory.rkey() + 1});
        return cq.wait().value().status == pvrdma::abi::WcStatus::rem_access_err ? 0 : 1;
      })");
  ASSERT_THAT(build("own", "all"), Succeeds());
  for (const std::string entry : {"sc_main", "main"}) {
    const Finished run = shell("examples/" + entry);
    EXPECT_THAT(run, Succeeds());
    EXPECT_THAT(run.out, HasSubstr("Warning: pvrdma/refused_request: node.0"));
  }
}

}  // namespace
}  // namespace pvrdma::sim
