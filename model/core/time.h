#pragma once

#include <cstdint>
#include <limits>

namespace pvrdma {

/// An instant or a duration of simulated time, in picoseconds.
using Time = std::uint64_t;

inline constexpr Time kNanosecond = 1000;
inline constexpr Time kMicrosecond = 1000 * kNanosecond;
inline constexpr Time kMillisecond = 1000 * kMicrosecond;
inline constexpr Time kSecond = 1000 * kMillisecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();
/// No alarm rings after this. It is under half the range, so adding a delay to now cannot wrap.
inline constexpr Time kEndOfTime = kSecond * 86400 * 100;

constexpr double to_ns(Time time) { return static_cast<double>(time) / kNanosecond; }

}  // namespace pvrdma
