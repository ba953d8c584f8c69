#include <gmock/gmock.h>

#include <string>
#include <utility>

#include "tb/network/scenarios.h"

namespace pvrdma::sim {
namespace {

constexpr double kPayloadGbps = 100.0 * 4096 / (4096 + 82);

TEST(Allreduce, ARingFollowsItsFormulaAndIsSlowerAcrossLeaves) {
  const double alpha = mean_ns(first_result("write_lat --set switch.hops=1"));
  const double formula = 2 * 15 * (alpha + 8.0 * (1 << 20) / kPayloadGbps);
  const Json star = first_result("allreduce --set count=1");
  EXPECT_NEAR(mean_ns(star), formula, 0.05 * formula);
  EXPECT_DOUBLE_EQ(star.at("algbw_gbps"), 8.0 * (1 << 24) / mean_ns(star));
  EXPECT_DOUBLE_EQ(star.at("busbw_gbps"), star["algbw_gbps"].get<double>() * 30 / 16);
  const Json crossing = first_result("allreduce-oversubscribed --set count=1");
  EXPECT_NEAR(mean_ns(crossing) / mean_ns(star), 4, 0.1);
  EXPECT_EQ(crossing.at("limit").at("try"), "fabric.uplink_rate=200Gbps");
}

TEST(Allreduce, ATreeTakesItsLogarithmOfStepsAndWinsOnlyForSmallSizes) {
  const auto time = [](const std::string& algorithm, const std::string& size) {
    return mean_ns(first_result(
        "allreduce --set count=1 --set warmup=1 --set collective.grads.algorithm=" + algorithm +
        " --set size=" + size));
  };
  EXPECT_NEAR(time("ring", "64") / time("tree", "64"), 30.0 / 8, 0.4);
  const double formula = 2 * 4 * 8.0 * (1 << 22) / kPayloadGbps;
  EXPECT_NEAR(time("tree", "4MiB"), formula, 0.03 * formula);
}

TEST(Collective, EachLeavesTheRightValuesWhateverTheRanksAndDespiteFaults) {
  const Scratch scratch;
  const std::string file = star_file(
      7,
      "link={loss='1%',duplication='1%',reordering='1%'}\n[[collective]]\nop='allreduce'\n"
      "ranks=[3,0,6,1,5]\nsize=1\ncount=2\nqp_timeout=6");
  for (const auto& [op, shares] : {std::pair("allreduce", 5),
                                   {"allgather", 5},
                                   {"reduce_scatter", 1},
                                   {"alltoall", 5},
                                   {"broadcast", 5}}) {
    for (const std::string algorithm : {"ring", "tree"}) {
      if (algorithm == "tree" && std::string(op) == "alltoall") continue;
      for (const int size : {5, 700'005}) {
        const Json result =
            first_result(file + " --set op=" + op + " --set algorithm=" + algorithm +
                         " --set size=" + std::to_string(size));
        EXPECT_EQ(result.at("verified_bytes"), 2 * shares * size) << op << algorithm << size;
        double stages = 0;
        for (const Json& stage : result.at("stages")) stages += stage.at("mean_ns").get<double>();
        EXPECT_NEAR(stages, mean_ns(result), 0.01) << op << algorithm << size;
      }
    }
  }
}

TEST(Collective, BusBandwidthComesNearTheLinks) {
  for (const std::string op : {"allgather", "reduce_scatter", "alltoall", "broadcast"}) {
    const Json result = first_result("allreduce --set count=1 --set ranks=0..3 --set op=" + op);
    EXPECT_NEAR(result.at("busbw_gbps"), 0.98 * kPayloadGbps, 0.02 * kPayloadGbps) << op;
  }
}

TEST(Collective, ASlowCoreIsItsLimitAndAStage) {
  const Json result = first_result(
      "allreduce --set count=1 --set ranks=0..3 --set op=reduce_scatter --set reduce_rate=10Gbps");
  EXPECT_NEAR(result.at("busbw_gbps"), 10, 0.3);
  EXPECT_GT(stage_of(result.at("stages"), "service"), 0.4 * mean_ns(result));
  EXPECT_EQ(result.at("limit").at("try"), "collective.grads.reduce_rate=20Gbps");
}

TEST(Collective, ADeadLinkFailsItWithTheCause) {
  EXPECT_THAT(sim("run allreduce --set size=1KiB --set node.3.link.loss=100%"),
              Exits(1, "RETRY_EXC_ERR"));
}

TEST(Collective, ABadOneIsRefusedWithItsLineAndCause) {
  for (const auto& [change, cause] :
       {std::pair("op=allsum", "unknown collective 'allsum'"),
        {"ranks=3", "two ranks or more"},
        {"ranks=0..16", "there is no node 16"},
        {"size=2GiB", "the size is 2147483648"},
        {"size=8 --set op=allgather", "each rank has a share"},
        {"op=alltoall --set algorithm=tree", "has no tree"},
        {"nodes=64 --set ranks=0..63 --set size=1GiB", "over 16 GiB"},
        {"collective.grad.size=1", "did you mean 'collective.grads'"}}) {
    EXPECT_THAT(sim(std::string("run allreduce --set ") + change), Exits(2, cause));
  }
}

TEST(SlowCollective, AnAllToAllOf256IsOneResultHeldByItsOversubscription) {
  const Json results = json_of("run alltoall").at("results");
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].at("verified_bytes"), 256 << 20);
  EXPECT_NEAR(results[0].at("busbw_gbps"), 0.45 * kPayloadGbps, 0.06 * kPayloadGbps);
}

}  // namespace
}  // namespace pvrdma::sim
