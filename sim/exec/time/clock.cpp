#include "sim/exec/time/clock.h"

#include <cerrno>

#include "sim/exec/trace/memory.h"

namespace pvrdma::exec {
namespace {

/// The first of January 2025.
constexpr time_t kDateAtStart = 1'735'689'600;
/// Not zero, which programs take to mean "never".
constexpr time_t kUptimeAtStart = 100;
constexpr Time kCounterTick = kMicrosecond / kCounterMhz;

}  // namespace

Clock::Clock(clockid_t id) {
  switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI: epoch_ = kDateAtStart; break;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME: epoch_ = kUptimeAtStart; break;
    default: throw CallError{EINVAL};
  }
}

timespec Clock::read(Time at) const {
  timespec shown = to_timespec(at);
  shown.tv_sec += epoch_;
  return shown;
}

Time Clock::instant(const timespec& shown) const {
  const Time within_second = duration_of(timespec{shown.tv_sec < 0 ? -1 : 0, shown.tv_nsec});
  if (shown.tv_sec < epoch_) return 0;
  return after(within_second, duration_of(timespec{shown.tv_sec - epoch_, 0}));
}

std::uint64_t counter_at(Time at) { return (kUptimeAtStart * kSecond + at) / kCounterTick; }

Time duration_of(const timespec& span) {
  fail_unless(span.tv_sec >= 0 && span.tv_nsec >= 0 && span.tv_nsec < 1'000'000'000, EINVAL);
  if (static_cast<Time>(span.tv_sec) > kEndOfTime / kSecond) return kNever;
  return span.tv_sec * kSecond + span.tv_nsec * kNanosecond;
}

Time duration_of(const timeval& span) {
  fail_unless(span.tv_usec >= 0 && span.tv_usec < 1'000'000, EINVAL);
  return duration_of(timespec{span.tv_sec, span.tv_usec * 1000});
}

timespec to_timespec(Time duration) {
  return {static_cast<time_t>(duration / kSecond),
          static_cast<long>(duration % kSecond / kNanosecond)};
}

timeval to_timeval(const timespec& value) { return {value.tv_sec, value.tv_nsec / 1000}; }

Time after(Time start, Time duration) {
  return duration > kEndOfTime || start + duration > kEndOfTime ? kNever : start + duration;
}

}  // namespace pvrdma::exec
