// The measured window: what it holds, and what counts as lost.

#include <gmock/gmock.h>

#include <vector>

#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

TestSpec datagram_test(std::uint64_t iterations, std::uint64_t post_list) {
  TestSpec spec = short_test("send_bw", 64, iterations);
  spec.transport = Transport::ud;
  spec.post_list = post_list;
  return spec;
}

TEST(MeasuredWindow, HoldsNothingOfADeepWarmUp) {
  for (const std::uint64_t count : {200, 1000}) {
    const Result result = result_of(Flow{
        .name = "deep", .sizes = {{65536, 65536}}, .count = count, .warmup = 200, .depth = 128});
    EXPECT_NEAR(result.bandwidth_gbps.value(), 100.0 * 65536 / (65536 + 16 * 82 + 16), 0.35);
    EXPECT_EQ(result.counters.at("pcie.write.payload.bytes"), count * 65536);
  }
}

TEST(MeasuredWindow, OpensOnlyOnceTheReceiverHasCaughtUp) {
  TestSpec spec = datagram_test(1024, 16);
  spec.rx_depth = 16384;
  const double usual = result_of(spec).bandwidth_gbps.value();
  spec.warmup = 0;
  EXPECT_NEAR(usual, result_of(spec).bandwidth_gbps.value(), 0.03 * usual);
}

TEST(MeasuredWindow, ADatagramIsNotLostHoweverLateItIsPolled) {
  TestSpec deep = datagram_test(1024, 16);
  deep.rx_depth = 16384;
  EXPECT_EQ(result_of(deep, {{"host.vm_exit", "2us"}}).completed, 1024);
  TestSpec slow = datagram_test(100, 4);
  slow.warmup = 0;
  EXPECT_EQ(result_of(slow, {{"host.doorbell", "700us"}}).completed, 100);
}

TEST(MeasuredWindow, EveryKindOfDropLosesItsDatagram) {
  TestSpec spec = datagram_test(2000, 1);
  spec.sizes = {4096};
  const Result overrun = result_of(spec, {{"switch.pfc", "off"}, {"node.1.pcie.lanes", "1"}});
  EXPECT_GT(overrun.lost, 0);
  EXPECT_EQ(overrun.lost, overrun.counters.at("link.rx_dropped"));
  const Result congested = result_of(
      spec, {{"switch.pfc", "off"}, {"switch.hops", "1"}, {"node.1.link.rate", "10Gbps"}});
  EXPECT_GT(congested.lost, 0);
  EXPECT_EQ(congested.lost, congested.counters.at("switch.dropped"));
  spec.rx_depth = 2;
  const Result starved = result_of(spec);
  EXPECT_GT(starved.lost, 0);
  EXPECT_EQ(starved.lost, starved.counters.at("roce.datagrams_dropped"));
}

TEST(MeasuredWindow, ARepeatedOrLateDatagramCountsOnce) {
  const Result result = result_of(
      datagram_test(2000, 1),
      {{"link.duplication", "20%"}, {"link.reordering", "5%"}, {"link.reorder_delay", "5ms"}});
  EXPECT_EQ(result.completed, 2000);
  EXPECT_EQ(result.verified_bytes, 2000 * 64);
}

TEST(MeasuredWindow, DatagramsWarmUpAsBrieflyAsConnections) {
  TestSpec spec = datagram_test(10, 1);
  spec.qps = 1000;
  const Outcome outcome = outcome_of({spec});
  EXPECT_EQ(outcome.components.at("node.0").at("roce.tx_packets"), 1000 * (1 + 10));
}

TEST(PostingOrder, ATestFillsOneQpBeforeTheNext) {
  TestSpec spec = short_test("write_bw", 64, 256);
  spec.qps = 128;
  // A queue of 128 that completes a hundred at a time takes 256 requests in three turns.
  EXPECT_EQ(result_of(spec, {{"node.0.qp.cache_entries", "64"}}).counters.at("qp.cache_misses"),
            3 * 128);
}

TEST(Progress, FollowsTheBytesOfAFewLargeMessages) {
  std::vector<Progress> reports;
  Hooks hooks;
  hooks.progress = [&reports](const Progress& progress) {
    reports.push_back(progress);
    return true;
  };
  const Outcome outcome = simulate({short_test("write_bw", 64 << 20, 5)}, hooks);
  ASSERT_GT(reports.size(), 20);
  for (const Progress& progress : reports) {
    EXPECT_NEAR(progress.fraction, to_ns(progress.simulated) / to_ns(outcome.simulated), 0.05);
  }
}

}  // namespace
}  // namespace pvrdma::sim
