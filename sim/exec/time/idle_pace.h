#pragma once

#include <cstdint>
#include <unordered_map>

#include "model/core/time.h"

namespace pvrdma::exec {

/// How fast time passes for a thread whose stops achieve nothing: empty polls and reads of a clock.
///
/// Computing is free, so a loop of those would never see time move. The first two visits of a
/// site cost nothing. Each later one takes a step that grows with the wait so far, and that
/// whatever the loop may be waiting for cuts short.
class IdlePace {
 public:
  enum class Look : std::uint8_t { poll, clock };
  struct Step {
    Time length = 0;
    bool is_new_site = false;  ///< So the thread has done something else since it last looked.
  };

  /// `site` is any number that tells one place in a loop from the others.
  Step visit(std::uint64_t site, Look look, Time now);
  /// What the thread watches may have changed, so it gets a fresh look at everything.
  void disturb(Time now);
  /// The thread has done something.
  void reset();
  /// Time that it has spent on polls with no reason to look again and no clock to go by, beyond
  /// what `poll_cost` for each of them explains. If it goes on after that, it was counting them.
  Time skipped_blindly(Time poll_cost, Time now) const;

 private:
  struct Visits {
    std::uint64_t round = 0;
    std::uint64_t count = 0;
  };

  std::unordered_map<std::uint64_t, Visits> sites_;
  std::uint64_t round_ = 0;  ///< Goes up with each disturbance.
  Time idle_since_ = kNever;
  Time quiet_since_ = 0;
  std::uint64_t polls_ = 0;  ///< Those that took a step since then.
  bool watches_clock_ = false;
};

}  // namespace pvrdma::exec
