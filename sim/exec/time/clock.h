#pragma once

// Simulated time in the forms that system calls take and give.

#include <sys/time.h>

#include <cstdint>
#include <ctime>

#include "model/core/time.h"

namespace pvrdma::exec {

/// The rate of the time-stamp counter, which is also what /proc/cpuinfo says.
inline constexpr unsigned kCounterMhz = 2000;

/// A clock that runs with simulated time.
class Clock {
 public:
  /// Throws CallError with EINVAL for any other, such as one of CPU time.
  explicit Clock(clockid_t id);

  timespec read(Time at) const;
  /// When it shows this: zero if that is before the run, and kNever if it is after the end of time.
  Time instant(const timespec& shown) const;

 private:
  time_t epoch_ = 0;
};

std::uint64_t counter_at(Time at);

// Throws CallError with EINVAL if it is malformed. One that outlasts simulated time is kNever.
Time duration_of(const timespec& span);
Time duration_of(const timeval& span);
timespec to_timespec(Time duration);
timeval to_timeval(const timespec& value);
/// kNever if it is after the end of time.
Time after(Time start, Time duration);

}  // namespace pvrdma::exec
