// Which runs are labelled a prediction.

#include <string>

#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

bool is_labelled(const std::string& arguments) { return json_of("run " + arguments)["prediction"]; }

TEST(Prediction, IsLabelledInEveryOutput) {
  const Scratch scratch;
  const std::string run =
      "run write_bw -n 20 --preset connectx5 --json r.json --csv r.csv --html r.html";
  EXPECT_THAT(sim(run).out, HasSubstr("Preset connectx5, slice"));
  EXPECT_EQ(json_file("r.json")["prediction"], false);
  EXPECT_THAT(load("r.csv"), HasSubstr("connectx5,false"));
  EXPECT_THAT(load("r.html"), Not(HasSubstr("a prediction")));

  EXPECT_THAT(sim(run + " --set pcie.gen=5 --set link.rate=800Gbps").out,
              HasSubstr("Preset connectx5 (a prediction:"));
  EXPECT_EQ(json_file("r.json")["prediction"], true);
  EXPECT_THAT(load("r.csv"), HasSubstr("connectx5,true"));
  EXPECT_THAT(load("r.html"), HasSubstr("Preset connectx5 (a prediction:"));
}

TEST(Prediction, IsAnyOtherHardware) {
  const std::string run = "write_lat -n 5 --preset connectx5 ";
  for (const char* same :
       {"--set pcie.gen=3", "--set link.delay=0.01us", "--set node.1.pcie.gen=3",
        "--set trace.cq=2 --set sim.stall_limit=1s", "--slice lockstep --seed 7"}) {
    EXPECT_FALSE(is_labelled(run + same)) << same;
  }
  for (const char* other : {"--set pcie.tags=8", "--set node.1.pcie.gen=4", "--set switch.hops=2",
                            "--set option.inline=off", "--set link.loss=0.001%"}) {
    EXPECT_TRUE(is_labelled(run + other)) << other;
  }
}

// By the roles in docs/accuracy/measurements.csv.
TEST(Prediction, IsAnyWorkloadThatTheFitDidNotSee) {
  for (const char* fitted :
       {"write_bw -n 5 -m 1024 -q 1 --preset connectx5", "ib_send_lat -D 10us --preset connectx5",
        "read_lat -n 5 --reversed --preset connectx5",
        "write_bw -n 1 -a --warmup 0 --preset connectx3",
        "write_lat -n 5 -s 100 --preset connectx3", "dma_lat -n 5 -s 64 --preset pcie-hsw",
        "dma_bw -n 5 -s 32 --direction write --preset pcie-hsw"}) {
    EXPECT_FALSE(is_labelled(fitted)) << fitted;
  }
  for (const char* other :
       {"read_bw -n 5 --preset connectx5", "write_bw -n 5 -s 64 --preset connectx5",
        "write_bw -n 5 -q 2 --preset connectx5", "write_bw -n 5 -b --preset connectx5",
        "write_lat -n 5 --loopback --preset connectx5", "write_lat -n 5 -I 0 --preset connectx5",
        "send_lat -n 5 -c UD --preset connectx5", "read_lat -n 1 -a --warmup 0 --preset connectx3",
        "write_bw -n 5 --preset pcie-hsw", "replay --preset connectx5"}) {
    EXPECT_TRUE(is_labelled(other)) << other;
  }
}

TEST(Prediction, IsAPresetThatChangesItsBaseUnlessItSaysOtherwise) {
  const Scratch scratch;
  const auto with = [](const std::string& lines) {
    return is_labelled("write_lat -n 5 --preset " +
                       save("p.toml", "schema = 1\nbase = 'connectx5'\n" + lines));
  };
  EXPECT_FALSE(with("params.pcie.gen = 3\n"));
  EXPECT_TRUE(with("params.pcie.gen = 5\n"));
  EXPECT_FALSE(with("prediction = false\nparams.pcie.gen = 5\n"));
}

TEST(Prediction, IsCountedAmongTheSweepsPoints) {
  const Scratch scratch;
  EXPECT_THAT(sim("sweep write_lat -n 5 --preset connectx5 --vary pcie.gen=3,4,5 --out d").out,
              HasSubstr("Preset connectx5 (a prediction at 2 of 3 points:"));
  EXPECT_THAT(load("d/report.html"), HasSubstr("a prediction at 2 of 3 points"));
  const Json points = json_file("d/results.json")["points"];
  EXPECT_EQ(points[0]["prediction"], false);
  EXPECT_EQ(points[2]["prediction"], true);
}

}  // namespace
}  // namespace pvrdma::sim
