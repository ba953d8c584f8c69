#include <gmock/gmock.h>

#include <map>
#include <string>

#include "model/core/operation.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

/// An input waits up to one cycle for the slice's clock.
constexpr double kCycleNs = 2.01;

double sum_of(const std::vector<StageTime>& stages) {
  double sum = 0;
  for (const StageTime& stage : stages) sum += stage.mean_ns;
  return sum;
}

TEST(Timing, EveryTestChecksItsBytesAndItsStagesAddUp) {
  for (const std::string& name : test_names()) {
    SCOPED_TRACE(name);
    const Result result = result_of(short_test(name, 3000, 150));
    const std::uint64_t ways = name == "send_lat" || name == "write_lat" ? 2 : 1;
    EXPECT_EQ(result.completed, 150);
    EXPECT_EQ(result.verified_bytes, 150 * ways * (name.starts_with("atomic") ? 8 : 3000));
    EXPECT_NEAR(sum_of(result.stages), mean_ns(result), 1e-6);
    EXPECT_GE(sum_of(result.tail_stages), mean_ns(result) - 1e-6);
    EXPECT_EQ(result.bandwidth_gbps.has_value(), name.ends_with("_bw"));
  }
}

TEST(Timing, CableDelayCountsOnceInAWriteAndTwiceInARead) {
  for (const auto& [name, added] : std::map{std::pair{"write_lat", 1000}, {"read_lat", 2000}}) {
    const double before = mean_ns(result_of(short_test(name), {{"link.delay", "10ns"}}));
    const double after = mean_ns(result_of(short_test(name), {{"link.delay", "1010ns"}}));
    EXPECT_NEAR(after - before, added, 0.01) << name;
  }
}

TEST(Timing, LargeWritesFillTheWireOnGen4x16) {
  // RoCE v2 over IPv4 has 82 bytes around each packet, and a WRITE 16 more in its first.
  constexpr double kWire = 100.0 * 65536 / (65536 + 16 * 82 + 16);
  const double gbps = result_of(short_test("write_bw", 65536, 300)).bandwidth_gbps.value();
  EXPECT_GE(gbps, 0.95 * kWire);
  EXPECT_LE(gbps, kWire);
}

TEST(Timing, LargeWritesAreBoundByPcieOnGen3x8) {
  const Result result =
      result_of(short_test("write_bw", 65536, 300), {{"pcie.gen", "3"}, {"pcie.lanes", "8"}});
  EXPECT_GE(result.bandwidth_gbps, 53);
  EXPECT_LE(result.bandwidth_gbps, 57);
  EXPECT_THAT(result.resources.at(0).name, testing::StartsWith("pcie."));
  EXPECT_GT(result.resources.at(0).utilisation, 0.98);
}

TEST(Timing, AParameterMovesItsOwnStagesAndNoOthers) {
  struct Case {
    const char* key;
    const char* from;
    const char* to;
    std::map<std::string, double> moves;
  };
  const std::vector<Case> cases{{"host.post_send", "40ns", "140ns", {{"post", 100}}},
                                {"host.vm_exit", "0ns", "100ns", {{"post", 100}}},
                                {"host.poll_memory", "10ns", "110ns", {{"poll", 100}}},
                                {"host.write_latency", "20ns", "120ns", {{"payload_write", 100}}},
                                {"qp.tx_latency", "100ns", "200ns", {{"transmit", 100}}},
                                {"qp.rx_latency", "100ns", "200ns", {{"receive", 100}}},
                                {"link.delay", "10ns", "110ns", {{"wire", 100}}},
                                {"slice.latency_cycles", "2", "52", {{"doorbell", 100}}},
                                {"host.memory_latency",
                                 "80ns",
                                 "180ns",
                                 {{"index_fetch", 100}, {"wqe_fetch", 100}, {"payload_read", 100}}},
                                {"pcie.latency",
                                 "150ns",
                                 "250ns",
                                 {{"doorbell", 100},
                                  {"index_fetch", 200},
                                  {"wqe_fetch", 200},
                                  {"payload_read", 200},
                                  {"payload_write", 100}}}};
  for (Case change : cases) {
    const Result before = result_of(short_test("write_lat"), {{change.key, change.from}});
    const Result after = result_of(short_test("write_lat"), {{change.key, change.to}});
    for (const std::string_view view : kStageNames) {
      const std::string stage(view);
      EXPECT_NEAR(stage_ns(after.stages, stage) - stage_ns(before.stages, stage),
                  change.moves[stage], stage == "doorbell" ? kCycleNs : 0.01)
          << change.key << " and " << stage;
    }
  }
}

TEST(Timing, ATranslationMissIsTwoDependentReadsAtEachEnd) {
  TestSpec cold = short_test("write_lat", 8, 1);
  cold.warmup = 0;
  const Result result = result_of(cold);
  EXPECT_EQ(per_operation(result, "read.page_directory"), 2);
  EXPECT_EQ(per_operation(result, "read.page_table"), 2);
  // An entry is as long as the payload, so reading either takes the same time.
  EXPECT_NEAR(stage_ns(result.stages, "page_walk"), 4 * stage_ns(result.stages, "payload_read"), 1);
  EXPECT_EQ(stage_ns(result_of(short_test("write_lat")).stages, "page_walk"), 0);
}

TEST(Timing, TheWaterfallIsUnbrokenAndCoversBothLegs) {
  const Result result = result_of(short_test("send_lat", 64, 1));
  ASSERT_FALSE(result.waterfall.empty());
  double at = result.start_ns;
  for (const Step& step : result.waterfall) {
    EXPECT_EQ(step.start_ns, at) << step.stage;
    at = step.end_ns;
  }
  EXPECT_NEAR(at - result.start_ns, 2 * mean_ns(result), 1e-6);
  EXPECT_EQ(result.waterfall.front().node, 0);
  EXPECT_EQ(result.waterfall[result.waterfall.size() / 2].node, 1);
  EXPECT_EQ(result.waterfall.back().node, 0);
}

TEST(Timing, WaitArmPollTakesOneInterruptForEachCompletion) {
  for (const char* name : {"send_lat", "read_lat"}) {
    TestSpec spec = short_test(name, 64, 1500);
    spec.events = true;
    const Result result =
        result_of(spec, {{"host.interrupt_latency", "1us"}, {"host.wakeup", "2us"}});
    EXPECT_EQ(result.counters.at("pcie.write.msix"), result.counters.at("pcie.write.cqe")) << name;
    EXPECT_EQ(result.counters.at("host.cq_events"), result.counters.at("pcie.write.cqe")) << name;
    EXPECT_NEAR(stage_ns(result.stages, "interrupt"), 3000, 30) << name;
  }
}

TEST(Timing, ADurationEndsATestWithNothingUnfinished) {
  for (const char* name : {"write_lat", "send_bw", "dma_bw"}) {
    const Result result =
        result_of(TestSpec{.name = name, .sizes = {64}, .duration = 300 * kMicrosecond});
    EXPECT_THAT(result.duration_ns, testing::AllOf(testing::Ge(300e3), testing::Le(320e3))) << name;
    EXPECT_EQ(result.completed, result.iterations) << name;
  }
}

TEST(Timing, BothWaysCarryTwiceAsMuch) {
  TestSpec spec = short_test("write_bw", 65536, 100);
  const double one_way = result_of(spec).bandwidth_gbps.value();
  spec.bidirectional = true;
  EXPECT_NEAR(result_of(spec).bandwidth_gbps.value(), 2 * one_way, 0.02 * one_way);
}

TEST(Timing, DmaAloneIsBoundByItsTlps) {
  constexpr double kGen3x8 = 8 * 8 * 128.0 / 130 * 0.95;
  const Settings link{{"pcie.gen", "3"}, {"pcie.lanes", "8"}, {"pcie.link_overhead", "5%"}};
  TestSpec spec = short_test("dma_bw", 1024, 5000);
  EXPECT_NEAR(result_of(spec, link).bandwidth_gbps.value(), kGen3x8 * 256 / (256 + 20), 0.1);
  spec.direction = DmaDirection::write;
  EXPECT_NEAR(result_of(spec, link).bandwidth_gbps.value(), kGen3x8 * 256 / (256 + 24), 0.1);
}

double activations_per_message(std::uint64_t size) {
  return static_cast<double>(simulate({short_test("write_bw", size, 1000)}).activations) / 1000;
}

TEST(FastPath, TakesAtMostSixActivationsForA4KiBPacket) {
  EXPECT_LE(activations_per_message(65536) / 16, 6);
}

TEST(FastPath, TakesAtMostTwentyActivationsForASmallWrite) {
  EXPECT_LE(activations_per_message(64), 20);
}

}  // namespace
}  // namespace pvrdma::sim
