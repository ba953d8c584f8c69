#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

double latency_of(const Json& result, const char* figure) {
  return result.at("latency_ns").at(figure);
}

TEST(Noise, JitterAndMemorySpreadAreExponential) {
  const double idle = latency_of(first_result("dma_lat -n 10"), "mean");
  const Json spread = first_result("dma_lat -n 10000 --set host.memory_spread=100ns");
  EXPECT_NEAR(latency_of(spread, "mean") - idle, 100, 4);
  EXPECT_NEAR(latency_of(spread, "p99") - idle, 100 * std::log(100), 35);

  const double quiet = latency_of(first_result("read_lat -n 10"), "mean");
  const Json jitter = first_result("read_lat -n 4000 --set host.jitter=100ns");
  EXPECT_NEAR(latency_of(jitter, "p50") - quiet, 100 * std::log(2), 8);
}

TEST(Noise, AStallIsAStageOfItsOwnAndMakesTheTail) {
  const double quiet = latency_of(first_result("read_lat -n 10"), "mean");
  const Json result =
      first_result("read_lat -n 4000 --set host.stall_rate=10kHz --set host.stall_time=20us");
  EXPECT_NEAR(latency_of(result, "p50"), quiet, 4);
  // The request goes on in the adapter for part of the stall, half a round trip on average.
  EXPECT_NEAR(stage_of(result.at("tail_stages"), "stall"), 20000 - quiet / 2, quiet / 2);
  EXPECT_LT(stage_of(result.at("tail_stages"), "poll"), 100);
}

TEST(Noise, StallsTakeTheirShareOfACore) {
  const std::string run =
      "write_bw -s 8 -n 20000 --set host.pause_time=10us --set host.pause_rate=";
  EXPECT_NEAR(mpps(first_result(run + "25kHz")) / mpps(first_result(run + "0Hz")), 0.75, 0.01);
}

TEST(Noise, ALongStallIsNoLostWakeUp) {
  const Json result =
      first_result("send_lat -e -n 3000 --set host.stall_rate=20Hz --set host.stall_time=20ms");
  EXPECT_GT(latency_of(result, "max"), 5e6);
}

TEST(Noise, ItFollowsTheSeed) {
  const std::string run = "write_lat -n 200 --set host.jitter=50ns --seed ";
  EXPECT_EQ(first_result(run + "1"), first_result(run + "1"));
  EXPECT_NE(first_result(run + "1").at("latency_ns"), first_result(run + "2").at("latency_ns"));
}

TEST(Noise, ACoreThatWouldHardlyRunIsRefused) {
  EXPECT_THAT(sim("run write_lat --set host.stall_rate=1MHz --set node.1.host.stall_time=1us"),
              Exits(2, "host.stall_rate times host.stall_time"));
}

}  // namespace
}  // namespace pvrdma::sim
