#include "rtl/verify/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "model/core/random.h"
#include "rtl/verify/protocol_monitor.h"
#include "rtl/verify/stimulus.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {
namespace {

constexpr std::uint64_t kEdgesPerSeed = 4000;

Moderation random_moderation(Random& random, std::uint32_t timers) {
  const auto one_of = [&random](const std::array<std::uint32_t, 7>& usual, unsigned bits) {
    const std::uint64_t choice = random.below(usual.size() + 1);
    return choice < usual.size() ? usual[choice]
                                 : static_cast<std::uint32_t>(random.below(1U << bits));
  };
  return {one_of({0, 1, 2, 2, 3, 4, 7}, 16), one_of({0, 0, 1, 2, 8, 30, 200}, 30), timers};
}

/// Most seeds start at once. The others start where now_i soon wraps, or changes sign.
Cycle first_cycle(Random& random) {
  return random.chance(0.7) ? 1 : ((1 + random.below(2)) << 31) - random.below(kEdgesPerSeed);
}

class Bench {
 public:
  Bench(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options)
      : random_(seed, build.name),
        moderation_(random_moderation(random_, build.timers)),
        // Skipped handles are filled one a cycle.
        timeout_((2000 + Cycle{build.limits.qps} + build.limits.cqs + build.limits.srqs) *
                 (options.timing.latency + options.timing.tolerance)),
        scoreboard_(build.limits, moderation_, options.timing),
        monitor_({options.timing.latency + options.timing.tolerance, timeout_}),
        stimulus_(random_, build.limits, scoreboard_.cqs()),
        // Random state at power-up finds a missing reset, but would count as toggles.
        code_coverage_(seed % 2 == 1 ? options.coverage : nullptr),
        rtl_(build.make({.power_up_seed = seed % 2 == 1 ? 0 : static_cast<std::uint32_t>(seed) | 1,
                         .waves = options.waves,
                         .component = "node.0",
                         .period = kBenchPeriod,
                         .traced_cq = options.traced_cq})) {
    if (options.coverage != nullptr)
      points_.emplace(options.coverage->points, scoreboard_, build.limits);
    if (options.waves != nullptr) options.waves->start();
    pins_.moderation = moderation_;
    pins_.cycle = first_cycle(random_);
  }

  SeedResult run() {
    for (std::uint64_t edges = 0; edges < kEdgesPerSeed && !result_.mismatch;) {
      edge(random_.chance(0.1) ? 1 + random_.below(100) : 1);
      if (pins_.doorbell_step != DoorbellStep::fill) ++edges;
    }
    stimulus_.drain();
    for (Cycle edges = 0; !result_.mismatch && !drained(); ++edges) {
      edge(kNoCycle);
      if (edges > timeout_)
        fail("idle", "the slice to drain", fmt::format("{} more cycles", edges));
    }
    if (code_coverage_ != nullptr) {
      // This also returns the moderation settings, which stay fixed during a seed, to zero.
      rtl_->reset();
      rtl_->add_coverage(code_coverage_->code);
    }
    return result_;
  }

 private:
  bool drained() const {
    return scoreboard_.drained() && !stimulus_.owes_replies() && pins_.valid == 0 && pins_.idle;
  }

  /// Clocks once, and then moves on by up to `stride` cycles if the RTL allows it.
  void edge(Cycle stride) {
    stimulus_.drive(pins_);
    rtl_->clock(pins_);
    ++result_.edges;
    if (points_) points_->before(pins_);
    if (pins_.reset) {
      scoreboard_.reset();
      monitor_.reset();
      ++pins_.cycle;
      return;
    }
    const bool may_sleep = pins_.idle_after && (pins_.moved() & kInputs) == 0;
    check(may_sleep);
    if (points_) points_->after(pins_);
    const bool bounded = stride != kNoCycle || pins_.wake != kNoCycle;
    pins_.cycle += may_sleep && bounded ? std::min(stride, pins_.wake - pins_.cycle) : 1;
  }

  void check(bool may_sleep) {
    if (pins_.stopped) return fail("assertion", "every assertion to hold", "a failure");
    result_.mismatch = monitor_.observe(pins_);
    if (result_.mismatch) return;
    scoreboard_.observe(pins_);
    if (may_sleep) scoreboard_.observe_sleep(pins_.wake);
    result_.mismatch = scoreboard_.mismatch();
    if (may_sleep && pins_.wake != kNoCycle && scoreboard_.cqs().next_deadline() == kNoCycle) {
      fail("wake", "none, as no timer is running", fmt::format("cycle {}", pins_.wake));
    }
  }

  void fail(const char* stream, const std::string& expected, const std::string& actual) {
    if (!result_.mismatch) result_.mismatch = Mismatch{pins_.cycle, stream, expected, actual};
  }

  Random random_;
  Moderation moderation_;
  Cycle timeout_;
  Scoreboard scoreboard_;
  ProtocolMonitor monitor_;
  Stimulus stimulus_;
  std::optional<CoverPoints> points_;
  Coverage* code_coverage_;
  std::unique_ptr<Rtl> rtl_;
  Pins pins_;
  SeedResult result_;
};

}  // namespace

SeedResult run_seed(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options) {
  return Bench(build, seed, options).run();
}

}  // namespace pvrdma::cosim
