#include <gmock/gmock.h>

#include <string>

#include "sim/workload/payload_checker.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TestSpec cold_test(const std::string& name, std::uint64_t size, std::uint64_t iterations) {
  TestSpec spec = short_test(name, size, iterations);
  spec.warmup = 0;
  return spec;
}

TEST(Loss, AtFivePercentEverythingCompletesAndEachByteCountsOnce) {
  for (const char* name : {"send_bw", "write_bw", "read_bw", "atomic_bw"}) {
    const Result result = result_of(short_test(name, 10000, 200), {{"link.loss", "5%"}});
    EXPECT_EQ(result.completed, 200) << name;
    EXPECT_EQ(result.verified_bytes, 200 * result.bytes) << name;
    EXPECT_GT(result.counters.at("roce.retransmits"), 0) << name;
    EXPECT_NEAR(result.bandwidth_gbps.value() * result.duration_ns / 8,
                static_cast<double>(result.verified_bytes), 1e-3);
  }
}

TEST(Loss, ATimeoutShowsAsRetryAndLeavesTheOtherStagesAlone) {
  const Result clean = result_of(short_test("read_lat", 64, 200));
  const Result lossy = result_of(short_test("read_lat", 64, 200), {{"link.loss", "5%"}});
  const auto timeouts = static_cast<double>(lossy.counters.at("roce.timeouts"));
  ASSERT_GT(timeouts, 0);
  EXPECT_NEAR(stage_ns(lossy.stages, "retry") / (timeouts * 4096 * (1 << 14) / 200), 1, 0.01);
  for (const StageTime& stage : clean.stages) {
    EXPECT_NEAR(stage_ns(lossy.stages, stage.name), stage.mean_ns, 2) << stage.name;
  }
}

TEST(Loss, AtAHundredPercentOneRequestRunsOutOfRetriesAndTheRestFlush) {
  const Outcome outcome = outcome_of({cold_test("write_bw", 64, 1000), {{"link.loss", "100%"}}});
  EXPECT_THAT(failure_of(outcome),
              AllOf(HasSubstr("completion_error"), HasSubstr("RETRY_EXC_ERR")));
  const Result& result = outcome.results.at(0);
  EXPECT_EQ(result.errors, (Counters{{"RETRY_EXC_ERR", 1}, {"WR_FLUSH_ERR", 127}}));
  EXPECT_EQ(result.failed, 128);
  EXPECT_EQ(result.unfinished, 1000 - 128);
  EXPECT_EQ(result.bandwidth_gbps, 0);
  EXPECT_FALSE(result.latency_ns);
}

TEST(Loss, OtherFlowsOutliveOneThatFails) {
  const Scenario scenario{.nodes = 3,
                          .flows = {{.name = "doomed", .src = 2, .count = 10, .qp_timeout = 2},
                                    {.name = "sound", .count = 500}}};
  const Outcome outcome =
      outcome_of({scenario, {{"switch.hops", "1"}, {"node.2.link.loss", "100%"}}});
  EXPECT_THAT(failure_of(outcome), HasSubstr("doomed"));
  EXPECT_EQ(outcome.results.at(0).failed, 1);
  EXPECT_EQ(outcome.results.at(1).completed, 500);
}

TEST(Loss, DatagramTestsEndAndCountWhatTheCableDropped) {
  for (const char* name : {"send_lat", "send_bw"}) {
    TestSpec spec = short_test(name, 100, 1000);
    spec.transport = Transport::ud;
    const Result result = result_of(spec, {{"link.loss", "10%"}});
    EXPECT_GT(result.lost, 50) << name;
    EXPECT_EQ(result.lost, result.counters.at("link.lost")) << name;
    EXPECT_EQ(result.completed + result.lost, 1000) << name;
  }
}

TEST(Loss, RepeatedAndReorderedDatagramsCountOnce) {
  for (const std::uint64_t size : {1, 100}) {
    TestSpec spec = short_test("send_bw", size, 1000);
    spec.transport = Transport::ud;
    const Result result = result_of(spec, {{"link.duplication", "5%"}, {"link.reordering", "5%"}});
    EXPECT_GT(result.counters.at("link.duplicated"), 0);
    EXPECT_EQ(result.completed, 1000);
    EXPECT_EQ(result.verified_bytes, 1000 * size);
  }
}

TEST(Stall, ALossWithNoTimeoutEndsAtTheLimitAndSaysWhoWaits) {
  TestSpec spec = cold_test("read_lat", 64, 10);
  spec.qp_timeout = 0;
  const Outcome outcome = outcome_of({spec, {{"link.loss", "100%"}, {"sim.stall_limit", "3ms"}}});
  EXPECT_THAT(failure_of(outcome), AllOf(HasSubstr("stall"), HasSubstr("node 0 waits"),
                                         HasSubstr("send queue waits for")));
  EXPECT_NEAR(to_ns(outcome.failure.value().at) - outcome.results.at(0).start_ns, 3e6, 100);
  EXPECT_EQ(outcome.results.at(0).unfinished, 10);
}

TEST(Stall, EventsThatAchieveNothingDoNotPutItOff) {
  TestSpec spec = cold_test("write_lat", 64, 10);
  spec.qp_timeout = 5;  // A retry every 131 us.
  const Outcome outcome = outcome_of({spec, {{"link.loss", "100%"}, {"sim.stall_limit", "500us"}}});
  EXPECT_THAT(failure_of(outcome), HasSubstr("stall"));
  EXPECT_EQ(outcome.results.at(0).counters.at("roce.timeouts"), 3);
}

TEST(Stall, TimeRunsOutRatherThanWraps) {
  const Outcome outcome =
      outcome_of({Scenario{.flows = {{.name = "long", .count = 20000, .rate = 0.001}}}});
  EXPECT_THAT(failure_of(outcome), HasSubstr("end_of_time"));
  EXPECT_NEAR(static_cast<double>(outcome.results.at(0).completed), 8640, 400);
}

TEST(Interruption, ReportsWhatWasMeasuredSoFar) {
  Hooks hooks;
  hooks.progress = [](const Progress& progress) { return progress.fraction < 0.01; };
  const Outcome outcome = simulate({short_test("write_lat", 64, 200000)}, hooks);
  EXPECT_THAT(failure_of(outcome), HasSubstr("interrupted"));
  const Result& result = outcome.results.at(0);
  EXPECT_THAT(result.completed, AllOf(testing::Ge(1900), testing::Le(4000)));
  EXPECT_EQ(result.completed + result.unfinished, 200000);
  EXPECT_TRUE(result.latency_ns);
}

TEST(Interruption, EndsALongSetUp) {
  Hooks hooks;
  hooks.progress = [](const Progress&) { return false; };
  const Outcome outcome =
      simulate({Scenario{.flows = {{.name = "many", .count = 10, .qps = 900}}}}, hooks);
  EXPECT_THAT(failure_of(outcome), HasSubstr("interrupted"));
  // Each QP takes a command to create it and three to connect it.
  EXPECT_LT(outcome.components.at("node.0").at("cmd.commands"), 4 * 900);
  EXPECT_THAT(outcome.results, testing::IsEmpty());
}

/// Two WRITEs of 128 bytes are expected, and the test lands bytes in the device's place.
class PayloadCheck : public testing::Test {
 protected:
  PayloadCheck() {
    for (std::uint32_t sequence = 0; sequence < 2; ++sequence) {
      const Message message{.sequence = sequence, .size = 128, .measured = true};
      payload_.prepare(message, requests_.at(sequence));
      payload_.expect(message);
    }
  }

  std::vector<std::uint8_t> sent(std::size_t message) {
    std::vector<std::uint8_t> bytes(128);
    system_.host(0).machine().memory.read(requests_.at(message).sges.view()[0].addr, bytes);
    return bytes;
  }
  /// Returns the failure so far.
  std::string land(std::span<const std::uint8_t> bytes, std::uint64_t offset = 0) {
    HostMemory& memory = system_.host(1).machine().memory;
    memory.dma_write(memory.bus_address(requests_[0].remote_address + offset), bytes);
    return system_.monitor().failure().value_or(Failure{}).message;
  }

  System system_;
  Hooks hooks_;
  Runner runner_{system_.monitor(), hooks_};
  Testbed testbed_{system_, runner_, 1, {}};
  Channel channel_{.name = "flow", .sizes = {{128, 128}}};
  Tally tally_{"flow", {}};
  PayloadChecker payload_{testbed_, channel_, tally_, [](const Message& /*message*/) {}};
  std::array<SendRequest, 2> requests_;
};

TEST_F(PayloadCheck, PassesTheRightBytesAndFailsOnOneWriteTooMany) {
  EXPECT_EQ(land(sent(0)), "");
  EXPECT_EQ(land(sent(1)), "");
  EXPECT_EQ(tally_.verified_bytes, 256);
  EXPECT_THAT(land(sent(1)), HasSubstr("unasked"));
}

TEST_F(PayloadCheck, FailsOnTheLastMessagesBytes) {
  land(sent(0));
  EXPECT_THAT(land(sent(0)), HasSubstr("message 1"));
}

TEST_F(PayloadCheck, FailsOnOneWrongBit) {
  std::vector<std::uint8_t> bytes = sent(0);
  bytes[127] ^= 1;
  EXPECT_THAT(land(bytes), HasSubstr("byte 127"));
}

TEST_F(PayloadCheck, FailsOnAGap) {
  const std::vector<std::uint8_t> bytes = sent(0);
  EXPECT_THAT(land(std::span(bytes).last(64), 64), HasSubstr("belong at 0"));
}

}  // namespace
}  // namespace pvrdma::sim
