#include "model/core/kernel_time.h"

#include <fmt/format.h>

#include <limits>
#include <stdexcept>

namespace pvrdma {
namespace {

/// Zero if the resolution is too coarse.
detail::Ticks tick_rate() {
  static const detail::Ticks rate = sc_core::sc_time(1, sc_core::SC_NS).value() / kNanosecond;
  return rate;
}

Time last_kernel_picosecond() {
  return std::numeric_limits<detail::Ticks>::max() / std::max<detail::Ticks>(tick_rate(), 1);
}

}  // namespace

detail::Ticks detail::ticks_per_picosecond() {
  if (tick_rate() == 0) {
    throw std::logic_error(
        fmt::format("SystemC's time resolution is {}; pvrdma needs 1 ps or finer",
                    sc_core::sc_get_time_resolution().to_string()));
  }
  return tick_rate();
}

Time detail::instant_after(Ticks delay) noexcept {
  const Ticks ticks = sc_core::sc_time_stamp().value() + delay;
  // Zero is the same at any resolution, and asking for that would fix it too early.
  if (ticks == 0 || tick_rate() <= 1) return std::max<Time>(ticks, alarm_time);
  return std::max<Time>((ticks - 1) / tick_rate() + 1, alarm_time);
}

detail::Ticks detail::ticks_until(Time at) noexcept {
  const Ticks ticks = tick_rate() <= 1 ? at : std::min(at, last_kernel_picosecond()) * tick_rate();
  return ticks - std::min(ticks, sc_core::sc_time_stamp().value());
}

Time next_kernel_activity() {
  return sc_core::sc_pending_activity() ? instant_of(sc_core::sc_time_to_pending_activity())
                                        : kNever;
}

Time end_of_time() {
  // The kernel stops short of the events at its last instant.
  static const Time end = std::min(kEndOfTime, last_kernel_picosecond() - 1);
  return end;
}

std::string describe_end_of_time() {
  if (end_of_time() == kEndOfTime) return "the 100 days that simulated time holds";
  return fmt::format("the {:.6g} s that simulated time holds at SystemC's time resolution of {}",
                     to_ns(end_of_time()) / 1e9, sc_core::sc_get_time_resolution().to_string());
}

}  // namespace pvrdma
