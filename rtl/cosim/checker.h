#pragma once

#include <cstdint>
#include <optional>

#include "rtl/cosim/port_checker.h"
#include "rtl/cosim/scoreboard.h"

namespace pvrdma::cosim {

/// Checks RTL with the scoreboard, or by its ports alone if its commit ports are absent or tied
/// low.
class Checker {
 public:
  Checker(const RtlBuild& build, const Moderation& moderation, Timing timing);

  void observe(const Pins& pins);
  /// The RTL has said that it can go without a clock from the edge last observed to `until`.
  void observe_sleep(Cycle until);
  void reset();

  bool ports_only() const { return absent_ || (!committed_ && scoreboard_.mismatch()); }
  /// The first one. After it, nothing more is observed.
  const std::optional<Mismatch>& mismatch() const {
    return ports_only() ? ports_.mismatch() : scoreboard_.mismatch();
  }
  bool only_timers_remain() const {
    return ports_only() ? ports_.only_timers_remain() : scoreboard_.only_timers_remain();
  }
  /// A CQ as far as it is known.
  CqUnit::Cq cq(std::uint32_t handle) const {
    return ports_only() ? ports_.cq(handle) : scoreboard_.cqs().state(handle);
  }
  /// Its units stay empty with ports_only().
  const Scoreboard& scoreboard() const { return scoreboard_; }

 private:
  bool absent_;
  bool committed_ = false;
  Scoreboard scoreboard_;
  PortChecker ports_;
};

}  // namespace pvrdma::cosim
