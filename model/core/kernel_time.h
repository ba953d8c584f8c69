#pragma once

// The model counts picoseconds, and may be ahead of the kernel, which counts ticks of its time
// resolution. These convert between the two. A time between two picoseconds rounds up.

#include <algorithm>
#include <string>
#include <systemc>
#include <type_traits>

#include "model/core/time.h"

namespace pvrdma {

namespace detail {

using Ticks = sc_core::sc_time::value_type;

/// The time of the latest alarm. It is ahead of the kernel's only under Alarm::run_ahead_until.
inline Time alarm_time = 0;

// While alarms ring, these spare the hot code a call into the kernel. Zero means "ask the kernel".
inline Time cached_now = 0;
inline Time cached_kernel_time = 0;  ///< Only at a resolution of 1 ps.

/// Fixes the kernel's time resolution. Throws std::logic_error if it is coarser than 1 ps.
Ticks ticks_per_picosecond();
[[gnu::cold]] Time instant_after(Ticks delay) noexcept;
[[gnu::cold]] Ticks ticks_until(Time at) noexcept;

inline sc_core::sc_time from_ticks(Ticks ticks) {
#if SC_VERSION_MAJOR == 2 || (SC_VERSION_MAJOR == 3 && SC_VERSION_MINOR == 0)
  // In these versions from_value() is a slow call, and an sc_time is nothing but its value.
  static_assert(std::is_standard_layout_v<sc_core::sc_time> &&
                sizeof(sc_core::sc_time) == sizeof(Ticks));
  sc_core::sc_time time;
  reinterpret_cast<Ticks&>(time) = ticks;
  return time;
#else
  return sc_core::sc_time::from_value(ticks);
#endif
}

}  // namespace detail

inline Time now() {
  return detail::cached_now != 0 ? detail::cached_now : detail::instant_after(0);
}

/// The instant that a TLM timing annotation stands for, which is never in the past.
inline Time instant_of(const sc_core::sc_time& delay) {
  const Time kernel = detail::cached_kernel_time;
  if (kernel == 0) return detail::instant_after(delay.value());
  return std::max<Time>(kernel + delay.value(), detail::cached_now);
}

/// The TLM timing annotation for an instant: how far it is ahead of the kernel.
inline sc_core::sc_time delay_until(Time at) {
  const Time kernel = detail::cached_kernel_time;
  return detail::from_ticks(kernel == 0 ? detail::ticks_until(at) : at - std::min(at, kernel));
}

/// When a process of the kernel next runs, or kNever.
Time next_kernel_activity();

/// kEndOfTime, or less at a fine resolution: the kernel's 64 bits hold five hours of femtoseconds.
Time end_of_time();
/// For an error message: when time ends, and why.
std::string describe_end_of_time();

}  // namespace pvrdma
