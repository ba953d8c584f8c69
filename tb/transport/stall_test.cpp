// Waits that the transport never gives up by itself.

#include "sim/workload/runner.h"
#include "sim/workload/simulate.h"
#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

struct UnendingTask : sim::Task {
  void begin(const sim::Round& /*round*/, std::function<void()> /*finished*/) override {}
  std::string waits_for() const override { return "a completion"; }
  Headway headway() const override { return {}; }
};

void expect_stall(const std::function<void(sim::System&)>& prepare, const std::string& cause) {
  constexpr Time kLimit = 3 * kMillisecond;
  sim::System system;
  End a(system.host(0));
  End b(system.host(1));
  sim::connect(a.qp, b.qp, {.timeout = 4, .rnr_timer = 1});
  prepare(system);
  a.post({});

  const sim::Hooks hooks;
  sim::Runner runner(system.monitor(), hooks);
  runner.watch_for_stalls(kLimit, [&system] { return system.adapter(0).dump_waiting(); });
  UnendingTask task;
  sim::Tally tally("unending", {});
  sim::Measurement measurement(runner, system.monitor(), tally, {.tasks = {&task}});
  measurement.begin();
  const Time start = now();
  EXPECT_FALSE(runner.run(std::array{&measurement}));
  const Failure failure = system.monitor().failure().value_or(Failure{});
  EXPECT_EQ(failure.kind, "stall");
  EXPECT_EQ(failure.at - start, kLimit);
  EXPECT_THAT(failure.message, testing::HasSubstr("send queue waits for " + cause));
}

TEST(StallLimit, EndsEndlessRnr) {
  expect_stall([](sim::System&) {}, "a receive WQE at the peer");
}

TEST(StallLimit, EndsAPermanentPause) {
  expect_stall([](sim::System& system) { system.fabric().pause_for_good(0); },
               "the port, which is paused");
}

}  // namespace
}  // namespace pvrdma::test
