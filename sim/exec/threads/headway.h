#pragma once

#include <algorithm>
#include <cstdint>

#include "model/core/time.h"

namespace pvrdma::exec {

/// Tells programs that hang from programs that wait: they go on waking or polling, to no effect.
class Headway {
 public:
  /// With zero, the limit is kUsualLimit, and holds only for programs that keep trying.
  explicit Headway(Time stated_limit)
      : limit_(stated_limit != 0 ? stated_limit : kUsualLimit),
        least_tries_(stated_limit != 0 ? 1 : kUsualLeastTries) {}

  void note_progress(Time at) {
    if (at < last_progress_) return;
    last_progress_ = at;
    tries_ = 0;
  }
  void note_try() { ++tries_; }
  /// One that took so much CPU time that there cannot be many.
  void note_costly_try() { tries_ += least_tries_; }
  /// The others may well be waiting for a sleeper, but not for one that sleeps again and again.
  void note_sleep(Time from, Time until) {
    if (until != kNever && from <= last_progress_ + limit_) waking_ = std::max(waking_, until);
  }
  bool has_stalled(Time now) const {
    const Time since = std::max(last_progress_, waking_);
    return now > since + limit_ && (tries_ >= least_tries_ || (tries_ > 500 && now > since + kDay));
  }
  Time limit() const { return limit_; }
  Time last_progress() const { return last_progress_; }

 private:
  static constexpr Time kDay = 86'400 * kSecond;
  static constexpr Time kUsualLimit = 10 * kSecond;
  static constexpr std::uint64_t kUsualLeastTries = 20'000;

  Time limit_;
  std::uint64_t least_tries_;
  Time last_progress_ = 0;
  Time waking_ = 0;
  std::uint64_t tries_ = 0;
};

}  // namespace pvrdma::exec
