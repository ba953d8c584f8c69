#include "rtl/cosim/transactor.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "model/core/input_error.h"
#include "waves/wave_writer.h"

namespace pvrdma::cosim {

void check_fits(const SliceLimits& wanted, const SliceLimits& built) {
  const auto check = [](const char* key, std::uint32_t value, std::uint32_t most,
                        const std::string& remedy) {
    if (value <= most) return;
    throw InputError(
        fmt::format("{} is {} but the RTL is compiled for {}; lower it, use --slice tlm, or "
                    "configure the build with -DPVRDMA_RTL_SIZES={}",
                    key, value, most, remedy));
  };
  check("device.max_qp", wanted.qps, built.qps, fmt::format("NumQps={}", wanted.qps));
  check("device.max_cq", wanted.cqs, built.cqs, fmt::format("NumCqs={}", wanted.cqs));
  check("device.max_srq", wanted.srqs, built.srqs, fmt::format("NumSrqs={}", wanted.srqs));
  check("device.max_uar", wanted.uar_pages, built.uar_pages,
        fmt::format("NumPages={}", wanted.uar_pages));
  check("device.max_cqe", wanted.cq_entries, built.cq_entries,
        fmt::format("MaxCqLog2={}", std::countr_zero(wanted.cq_entries)));
}

Transactor::Transactor(const Options& options, const SliceParams& params, const SliceLimits& limits,
                       const Scope& scope, SliceClient& client)
    : ClockedSlice(params, scope, client),
      scope_(scope),
      waves_(options.waves),
      skip_idle_(params.skip_idle),
      cycles_(scope, "slice.rtl_cycles"),
      gate_(options.build.limits) {
  check_fits(limits, options.build.limits);
  pins_.moderation = moderation();
  pins_.moderation.timers = options.build.timers;
  rtl_ = options.build.make({.waves = options.waves,
                             .component = scope.name(),
                             .period = period(),
                             .traced_cq = params.traced_cq});
  if (options.lockstep) {
    lockstep_ = std::make_unique<Lockstep>(options.build, pins_.moderation, params, scope);
  }
  if (!skip_idle_) wake(1);
}

void Transactor::reset() {
  ClockedSlice::reset();
  rtl_->reset();
  if (lockstep_) {
    lockstep_->checker.reset();
    lockstep_->probe.show(lockstep_->checker, now());
  }
}

void Transactor::wake(Cycle from) {
  if (from != kNoCycle && !halted_) alarm_.ring_by(from * period());
}

void Transactor::on_edge() {
  const Cycle cycle = now() / period();
  drive(cycle);
  rtl_->clock(pins_);
  ++cycles_;

  const StreamSet moved = pins_.moved();
  for_each_stream(moved & kInputs, [&](Stream input) { take(input, cycle); });
  const Cycle next = next_edge_needed();
  if (lockstep_ && !matches(next)) return;
  // A mismatch at the same edge says more.
  if (pins_.stopped) return halt("assertion", "an assertion failed in the RTL", {});
  wake(next);
  for_each_stream(moved & kOutputs,
                  [&](Stream output) { outputs().push_back(pins_.beat(output)); });
  deliver();
}

void Transactor::drive(Cycle cycle) {
  pins_.cycle = cycle;
  pins_.valid = 0;
  for_each_stream(kInputs, [&](Stream input) {
    if (offered_from(input) > cycle) return;
    pins_.valid |= bit_of(input);
    pins_.beat(input) = offer(input);
  });
  pins_.ready = dma_ready(cycle) ? kOutputs : bit_of(Stream::work) | bit_of(Stream::reject);
  if (!scheduler_ready(cycle)) pins_.ready -= bit_of(Stream::work);
}

Cycle Transactor::next_edge_needed() {
  const Cycle following = pins_.cycle + 1;
  Cycle next = skip_idle_ ? gate_.next_edge(pins_) : following;
  if (next == following) return following;
  // Idle holds only while the inputs stay as they are.
  for_each_stream(kInputs & ~pins_.valid,
                  [&](Stream input) { next = std::min(next, offered_from(input)); });
  if ((pins_.ready & bit_of(Stream::work)) == 0) {
    next = std::min(next, scheduler_ready_from(following));
  }
  if ((pins_.ready & bit_of(Stream::cqe)) == 0) next = std::min(next, dma_ready_from(following));
  return std::max(next, following);
}

bool Transactor::matches(Cycle next) {
  Checker& checker = lockstep_->checker;
  checker.observe(pins_);
  if (next > pins_.cycle + 1) checker.observe_sleep(next);
  lockstep_->probe.show(checker, now());
  if (checker.ports_only() && !std::exchange(lockstep_->said_ports_only, true)) {
    scope_.diagnose("slice_ports_only",
                    fmt::format("the RTL has no commit ports, so lockstep leaves out {}, and the "
                                "latency of each path and timer",
                                kLeftOutWithoutCommits),
                    now());
  }
  const std::optional<Mismatch>& mismatch = checker.mismatch();
  if (!mismatch) return true;
  scope_.count("slice.mismatches");
  halt("mismatch", to_string(*mismatch), *mismatch);
  return false;
}

void Transactor::halt(const std::string& kind, const std::string& cause, const Mismatch& mismatch) {
  halted_ = true;
  if (waves_ != nullptr) {
    waves_->open_on(lockstep_ ? lockstep_->probe.lead(lockstep_->checker, mismatch)
                              : waves::Lead{scope_.name()});
  }
  scope_.monitor().fail(
      {kind, fmt::format("{} slice, cycle {}: {}", scope_.name(), pins_.cycle, cause), now()});
}

}  // namespace pvrdma::cosim
