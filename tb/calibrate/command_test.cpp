#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "sim/study/preset.h"
#include "tb/calibrate/compared.h"
#include "tb/calibrate/known_machine.h"
#include "tb/calibrate/pasted.h"

namespace pvrdma::sim {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kOneRead = pasted_latency("RDMA_Read Latency Test", " 2 1000 2.9 9.0 3.00\n");

TEST(Calibrate, WritesAPresetThatRunsAndSaysWhatItCouldNotKnow) {
  const Scratch scratch;
  save("<b>.txt", kOneRead);
  const Finished finished =
      sim("calibrate '<b>.txt' --out p.toml --html p.html --set pcie.gen=3 --set host.poll=7ns");
  ASSERT_THAT(finished, Succeeds());
  EXPECT_THAT(finished.out, ContainsRegex("read_lat +2 +3.000 +(2.99|3.00)"));
  EXPECT_THAT(finished.out, ContainsRegex("pcie.lanes +16 +assumed"));
  EXPECT_THAT(load("p.html"), Not(HasSubstr("<b>.txt")));
  EXPECT_THAT(load("p.toml"), ContainsRegex("host.poll = \"7ns\" +# pinned"));
  EXPECT_THAT(load("p.toml"), ContainsRegex("device.mtu = \"2KiB\" +# from the files"));
  EXPECT_NEAR(figure_from("run read_lat -n 9 --preset p.toml", "p50_ns"), 3000, 30);
  EXPECT_EQ(records_from("run read_lat -n 9 --preset p.toml").at(0).at("prediction"), "false");

  const std::vector<std::string> undetermined = read_preset("p.toml").undetermined;
  EXPECT_THAT(undetermined, testing::IsSupersetOf({"link.delay", "link.rate", "pcie.latency"}));
  EXPECT_THAT(undetermined, Not(Contains("pcie.gen")));
  EXPECT_THAT(sim("sweep read_lat -n 5 --preset p.toml --vary pcie.latency=1us --out d"),
              Exits(0, "do not determine pcie.latency"));
}

TEST(Calibrate, AHeldOutRowDoesNotMoveTheFit) {
  const Scratch scratch;
  save("m.csv",
       "test,bytes,metric,value,unit,role\n"
       "dma_lat,4,t_median,600,ns,fitted\ndma_lat,8,t_median,1200,ns,predicted\n");
  const auto points = records_from("calibrate m.csv --out p.toml");
  EXPECT_NEAR(std::stod(points.at(0).at("error_percent")), 0, 0.5);
  EXPECT_NEAR(std::stod(points.at(1).at("error_percent")), -50, 0.5);
  EXPECT_EQ(records_from("run dma_lat -s 4 --preset p.toml").at(0).at("prediction"), "false");
  EXPECT_EQ(records_from("run dma_lat -s 8 --preset p.toml").at(0).at("prediction"), "true");
}

TEST(Calibrate, CheckShowsAWrongPresetsError) {
  const Scratch scratch;
  save("m.txt", kOneRead);
  const auto modelled = [](const std::string& delay) {
    return figure_from("calibrate m.txt --check --set link.delay=" + delay, "modelled");
  };
  EXPECT_NEAR(modelled("2us") - modelled("1us"), 2, 0.005);
  EXPECT_THAT(files_in("."), ElementsAre("m.txt"));
}

TEST(Calibrate, RefusesBadInputAndTouchesNothing) {
  const Scratch scratch;
  save("m.txt", kOneRead);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--out p.toml", "needs a FILE"},
      {"m.txt", "needs --out"},
      {"m.txt --check --out p.toml", "takes no --out"},
      {"absent.txt --out p.toml", "absent.txt"},
      {"m.txt --out m.txt", "m.txt"},
      {"m.txt --out p.toml --set pcie.gem=3", "did you mean 'pcie.gen'"},
      {"m.txt --out p.toml --set device.mtu=1024", "m.txt:2: read_lat of 2 bytes"},
      {"m.txt --out p.toml --system a", "--system needs"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(sim("calibrate " + arguments), Exits(2, cause)) << arguments;
  }
  EXPECT_THAT(files_in("."), ElementsAre("m.txt"));
  EXPECT_EQ(load("m.txt"), kOneRead);
}

TEST(SlowCalibrate, RecoversTheCurvesOfAKnownHardwareAdapter) {
  expect_recovery({.flags = "--preset connectx5 --set device.mtu=4096 --set link.rate=200Gbps "
                            "--set link.framing=infiniband --set link.overhead=1.5% "
                            "--set pcie.gen=4 --set pcie.latency=310ns --set switch.hops=0 "
                            "--set link.delay=240ns --set dma.copy_rate=90Gbps "
                            "--set qp.request_interval=260ns --set host.inline_send=220",
                   .banner = {.mtu = 4096},
                   .inline_size = 220});
}

TEST(LongCalibrate, RecoversTheCurvesOfAKnownPvrdma) {
  expect_recovery({.flags = "--set link.rate=25Gbps --set pcie.latency=260ns "
                            "--set host.memory_latency=130ns --set link.delay=500ns",
                   .banner = {.link = "Ethernet", .mtu = 1024}});
}

}  // namespace
}  // namespace pvrdma::sim
