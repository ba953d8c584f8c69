#include "rtl/verify/protocol_monitor.h"

#include <fmt/core.h>

namespace pvrdma::cosim {

std::optional<Mismatch> ProtocolMonitor::observe(const Pins& pins) {
  std::optional<Mismatch> found = check_held(pins);
  if (!found) found = check_idle(pins);
  if (!found) found = check_hang(pins);
  last_ = pins;
  return found;
}

std::optional<Mismatch> ProtocolMonitor::check_held(const Pins& pins) const {
  std::optional<Mismatch> found;
  for_each_stream(last_.stalled(), [&](Stream stream) {
    const bool valid = (pins.valid & bit_of(stream)) != 0;
    if (valid && pins.beat(stream) == last_.beat(stream)) return;
    found = Mismatch{pins.cycle, std::string(name_of(stream)),
                     to_string(last_.beat(stream)) + " to be held while stalled",
                     valid ? to_string(pins.beat(stream)) : "nothing"};
  });
  return found;
}

std::optional<Mismatch> ProtocolMonitor::check_idle(const Pins& pins) {
  const bool acts =
      pins.moved() != 0 || pins.doorbell_step != DoorbellStep::none || pins.cq_step != CqStep::none;
  if (pins.idle && acts) {
    return Mismatch{pins.cycle, "idle", "no transfer or commit while idle", "one"};
  }
  const bool same_inputs = (last_.moved() & kInputs) == 0 &&
                           ((last_.valid ^ pins.valid) & kInputs) == 0 &&
                           ((last_.ready ^ pins.ready) & kOutputs) == 0;
  has_wake_ = has_wake_ || (last_.idle_after && last_.wake != kNoCycle);
  const bool tells_wake = has_wake_ || pins.moderation.cycles == 0;
  if (last_.idle_after && same_inputs && tells_wake && pins.cycle < last_.wake && !pins.idle) {
    return Mismatch{pins.cycle, "idle", "idle to last until an input changes or wake_at", "busy"};
  }
  busy_ = pins.idle || acts ? 0 : busy_ + 1;
  if (busy_ <= limits_.busy) return std::nullopt;
  return Mismatch{pins.cycle, "idle", "idle while it only waits",
                  fmt::format("{} busy cycles with no transfer or commit", busy_)};
}

std::optional<Mismatch> ProtocolMonitor::check_hang(const Pins& pins) {
  std::optional<Mismatch> found;
  for_each_stream(kInputs, [&](Stream input) {
    Cycle& waited = waited_[index_of(input)];
    if ((pins.stalled() & bit_of(input)) == 0) {
      waited = 0;
    } else if ((pins.ready & kOutputs) == kOutputs && ++waited > limits_.hang) {
      found = Mismatch{pins.cycle, std::string(name_of(input)),
                       to_string(pins.beat(input)) + " to be accepted",
                       fmt::format("a hang of {} cycles", waited)};
    }
  });
  return found;
}

}  // namespace pvrdma::cosim
