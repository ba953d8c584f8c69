#include "rtl/cosim/clock_gate.h"

#include "model/slice/doorbell_unit.h"
#include "rtl/cosim/timing.h"

namespace pvrdma::cosim {

Cycle ClockGate::next_edge(const Pins& pins) {
  const Cycle following = pins.cycle + 1;
  has_idle_ = has_idle_ || pins.idle_after;
  has_wake_ = has_wake_ || (pins.idle_after && pins.wake != kNoCycle);
  if (!has_idle_ || (!has_wake_ && pins.moderation.cycles > 0)) note_transfers(pins);
  if (pins.reset || (pins.moved() & kInputs) != 0) return following;
  if (!has_wake_ && pins.cycle < timers_end_) return following;
  if (has_idle_) return pins.idle_after ? pins.wake : following;

  // A removed QP leaves two queues, and dropping one takes a few cycles.
  Cycle quiet = 2 * kLongestWait + 8 * removals_;
  if (setups_ > 0 || (pins.valid & kInputs) != 0) quiet += longest_fill(limits_);
  if (pins.cycle < active_ + quiet) return following;
  if ((pins.valid & kOutputs) == 0 && (pins.ready & kOutputs) == kOutputs) removals_ = 0;
  return kNoCycle;
}

void ClockGate::note_transfers(const Pins& pins) {
  const StreamSet moved = pins.moved();
  if (moved != 0 || pins.valid != valid_ || (pins.ready & kOutputs) != ready_) active_ = pins.cycle;
  valid_ = pins.valid;
  ready_ = pins.ready & kOutputs;
  if (pins.reset) setups_ = 0;
  if ((moved & bit_of(Stream::setup)) != 0) {
    ++setups_;
    if (!pins.beat(Stream::setup).setup().present) ++removals_;
  }
  if ((moved & bit_of(Stream::done)) != 0 && setups_ > 0) --setups_;
  if ((moved & bit_of(Stream::uar)) != 0) {
    const Ring ring = ring_of(pins.beat(Stream::uar).uar());
    armed_ = armed_ || ring == Ring::arm || ring == Ring::arm_solicited;
  }
  if (armed_ && (moved & (bit_of(Stream::cqe) | bit_of(Stream::reply))) != 0) event_ = true;
  // A notification that is not held up delays no step, so it cannot make a timer start later.
  const StreamSet active = pins.valid & ~(moved & bit_of(Stream::notify));
  if (event_ && pins.moderation.cycles > 0 && (active & ~bit_of(Stream::work)) != 0) {
    timers_end_ = pins.cycle + pins.moderation.cycles + 2 * kLongestWait;
  }
}

}  // namespace pvrdma::cosim
