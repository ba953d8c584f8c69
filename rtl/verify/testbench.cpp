#include "rtl/verify/testbench.h"

#include <fmt/core.h>

#include <algorithm>

#include "waves/wave_writer.h"

namespace pvrdma::cosim {
namespace {

/// The longest timer that is waited for if every cycle must be clocked.
constexpr Cycle kLongestClockedTimer = 2000;

Cycle longest_pause(const Timing& timing) {
  return timing.stated() ? timing.latency + timing.cq_extra + timing.tolerance : kLongestWait;
}

}  // namespace

Testbench::Testbench(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options,
                     const Moderation& moderation, std::uint32_t epoch)
    : timeout_(64 * longest_pause({}) + 4 * longest_fill(build.limits)),
      scoreboard_(build.limits, moderation, options.timing),
      monitor_({longest_pause(options.timing), timeout_}),
      gate_(build.limits),
      // Random state at power-up finds a missing reset, but would count as toggles.
      code_coverage_(seed % 2 == 1 ? options.coverage : nullptr),
      rtl_(build.make({.power_up_seed = seed % 2 == 1 ? 0 : static_cast<std::uint32_t>(seed) | 1,
                       .waves = options.waves,
                       .component = "node.0",
                       .period = kBenchPeriod,
                       .traced_cq = options.traced_cq})) {
  if (options.coverage != nullptr) {
    points_.emplace(options.coverage->points, scoreboard_, build.limits);
  }
  if (options.waves != nullptr) options.waves->start();
  pins_.moderation = moderation;
  pins_.cycle = 1;
  pins_.epoch = epoch;
}

void Testbench::edge(Cycle stride) {
  rtl_->clock(pins_);
  ++result_.edges;
  quiet_ = pins_.valid == 0 ? quiet_ + 1 : 0;
  const Cycle needed = gate_.next_edge(pins_);
  const Cycle next = pins_.idle_after ? needed : pins_.cycle + 1;
  if (points_) points_->before(pins_);
  if (pins_.reset) {
    scoreboard_.reset();
    monitor_.reset();
  } else {
    check(next);
    if (points_) points_->after(pins_);
  }
  const bool bounded = stride != kNoCycle || next != kNoCycle;
  pins_.cycle += bounded ? std::min(stride, next - pins_.cycle) : 1;
}

void Testbench::check(Cycle next) {
  if (pins_.stopped) return fail("assertion", "every assertion to hold", "a failure");
  if (auto found = monitor_.observe(pins_)) result_.mismatch = std::move(found);
  if (failed()) return;
  scoreboard_.observe(pins_);
  const bool timer_runs = scoreboard_.cqs().next_deadline() != kNoCycle;
  if (next > pins_.cycle + 1) scoreboard_.observe_sleep(next);
  if (scoreboard_.mismatch()) result_.mismatch = scoreboard_.mismatch();
  if (!pins_.idle_after || (pins_.moved() & kInputs) != 0) return;
  if (pins_.wake != kNoCycle && !timer_runs) {
    fail("wake", "none, as no timer is running", fmt::format("cycle {}", pins_.wake));
  }
  if (timer_runs && !gate_.has_wake() && (pins_.ready & kOutputs) == kOutputs) {
    result_.remarks.no_wake = true;
  }
}

bool Testbench::drained() const {
  if (pins_.valid != 0) return false;
  if (scoreboard_.drained()) return gate_.has_idle() ? pins_.idle : quiet_ > kLongestWait;
  return !gate_.has_wake() && quiet_ > kLongestClockedTimer && scoreboard_.only_timers_remain();
}

void Testbench::fail(const char* stream, const std::string& expected, const std::string& actual) {
  if (!failed()) result_.mismatch = Mismatch{pins_.cycle, stream, expected, actual};
}

SeedResult Testbench::finish() {
  if (code_coverage_ != nullptr) {
    // This also returns the moderation settings to zero.
    rtl_->reset();
    rtl_->add_coverage(code_coverage_->code);
  }
  result_.remarks.starved_by_arms = scoreboard_.starved_by_arms();
  result_.remarks.no_idle = !failed() && !gate_.has_idle();
  return result_;
}

}  // namespace pvrdma::cosim
