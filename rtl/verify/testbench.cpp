#include "rtl/verify/testbench.h"

#include <fmt/core.h>

#include <algorithm>

#include "rtl/verify/directed_tests.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {
namespace {

constexpr const char* kBenchNode = "node.0";

/// The longest timer that is waited for if every cycle must be clocked.
constexpr Cycle kLongestClockedTimer = 2000;

/// The most edges that a step of the shipped RTL spends in a pipeline, unseen.
constexpr Cycle kLongestBusyWait = 3;

}  // namespace

Testbench::Testbench(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options,
                     const Moderation& moderation, std::uint32_t epoch)
    : timeout_(64 * kLongestWait + 4 * longest_fill(build.limits)),
      checker_(build, moderation, options.timing),
      monitor_({options.prompt_idle ? kLongestBusyWait : kNoCycle, timeout_}),
      gate_(build.limits),
      sizes_(build),
      coverage_(options.coverage),
      // Random state at power-up finds a missing reset, but would count as toggles.
      counts_toggles_(seed % 2 == 1),
      rtl_(build.make({.power_up_seed = seed % 2 == 1 ? 0 : static_cast<std::uint32_t>(seed) | 1,
                       .waves = options.waves,
                       .component = kBenchNode,
                       .period = kBenchPeriod,
                       .traced_cq = options.traced_cq})),
      waves_(options.waves),
      untraced_edges_(options.untraced_edges),
      prompt_(options.prompt_idle) {
  // The directed tests are long, and the random ones must reach these points without them.
  if (coverage_ != nullptr && directed_test(seed) == nullptr) {
    points_.emplace(coverage_->points, checker_.scoreboard(), build.limits);
  }
  if (waves_ != nullptr) {
    probe_.emplace(Scope(waves_->monitor(), kBenchNode), options.traced_cq);
    waves_->start();
  }
  pins_.moderation = moderation;
  pins_.cycle = 1;
  pins_.epoch = epoch;
}

void Testbench::edge(Cycle stride) {
  pins_.traced = result_.edges >= untraced_edges_;
  rtl_->clock(pins_);
  ++result_.edges;
  quiet_ = pins_.valid == 0 ? quiet_ + 1 : 0;
  const Cycle needed = gate_.next_edge(pins_);
  const Cycle next = pins_.idle_after ? needed : pins_.cycle + 1;
  if (points_) points_->before(pins_);
  if (pins_.reset) {
    checker_.reset();
    monitor_.reset();
  } else {
    check(next);
    if (points_) points_->after(pins_);
    if (coverage_ != nullptr) sizes_.observe(pins_, checker_.scoreboard());
  }
  if (probe_ && pins_.traced) probe_->show(checker_, pins_.cycle * kBenchPeriod);
  const bool bounded = stride != kNoCycle || next != kNoCycle;
  pins_.cycle += bounded ? std::min(stride, next - pins_.cycle) : 1;
}

void Testbench::check(Cycle next) {
  if (auto found = monitor_.observe(pins_)) result_.mismatch = std::move(found);
  if (failed()) return;
  checker_.observe(pins_);
  if (next > pins_.cycle + 1) checker_.observe_sleep(next);
  if (checker_.mismatch()) result_.mismatch = checker_.mismatch();
  if (prompt_) check_rate();
  // A mismatch at the same edge says more.
  if (pins_.stopped) return fail("assertion", "every assertion to hold", "a failure");
  if (!pins_.idle_after || (pins_.moved() & kInputs) != 0 || checker_.ports_only()) return;
  const bool timer_runs = checker_.scoreboard().cqs().timers_running() > 0;
  if (pins_.wake != kNoCycle && !timer_runs) {
    fail("wake", "none, as no timer is running", fmt::format("cycle {}", pins_.wake));
  }
}

void Testbench::check_rate() {
  // More than the pipeline holds, so that nothing from before is still in it.
  constexpr Cycle kMargin = 8;
  const Scoreboard& scoreboard = checker_.scoreboard();
  const std::uint32_t handle = pins_.beat(Stream::completion).completion().cq;
  const CqUnit::Cq cq = scoreboard.cqs().state(handle);
  const bool alone = (pins_.valid & kInputs) == bit_of(Stream::completion) &&
                     (pins_.ready & kOutputs) == kOutputs && handle == streamed_cq_ &&
                     cq.written - cq.read + kMargin < cq.size && !scoreboard.cqs().blocked() &&
                     scoreboard.next_control() == nullptr &&
                     scoreboard.cqs().next_deadline() > pins_.cycle;
  streamed_cq_ = handle;
  streamed_ = alone ? streamed_ + 1 : 0;
  if (streamed_ > kMargin && (pins_.ready & bit_of(Stream::completion)) == 0) {
    fail("completion", "one to be accepted in every cycle, as its CQ has room", "a stall");
  }
}

bool Testbench::drained() const {
  if (pins_.valid != 0 || !checker_.only_timers_remain()) return false;
  if (gate_.has_wake()) return pins_.idle && pins_.idle_after && pins_.wake == kNoCycle;
  if (timer_may_run()) return quiet_ > kLongestClockedTimer;
  return gate_.has_idle() ? pins_.idle : quiet_ > kLongestWait;
}

bool Testbench::timer_may_run() const {
  return checker_.ports_only() ? pins_.moderation.cycles > 0
                               : checker_.scoreboard().cqs().timers_running() > 0;
}

void Testbench::fail(const char* stream, const std::string& expected, const std::string& actual) {
  if (!failed()) result_.mismatch = Mismatch{pins_.cycle, stream, expected, actual};
}

SeedResult Testbench::finish() {
  if (probe_ && result_.mismatch) waves_->open_on(probe_->lead(checker_, *result_.mismatch));
  if (coverage_ != nullptr) sizes_.add_to(coverage_->points);
  if (coverage_ != nullptr && counts_toggles_) {
    // This also returns the moderation settings to zero.
    rtl_->reset();
    rtl_->add_coverage(coverage_->code);
  }
  result_.remarks.starved_by_arms = checker_.scoreboard().starved_by_arms();
  result_.remarks.no_commit = checker_.ports_only();
  result_.remarks.no_wake =
      !failed() && timer_may_run() && !gate_.has_wake() && !checker_.ports_only();
  result_.remarks.no_idle = !failed() && !gate_.has_idle();
  return result_;
}

}  // namespace pvrdma::cosim
