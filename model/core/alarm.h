#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <systemc>
#include <type_traits>

#include "model/core/prefetch.h"
#include "model/core/time.h"

namespace pvrdma {

namespace detail {

/// The time of the latest alarm. It is ahead of the kernel's only under Alarm::run_ahead_until.
inline Time alarm_time = 0;

/// sc_time_stamp() without the call into the library.
inline Time kernel_time() {
  const sc_core::sc_simcontext* kernel = sc_core::sc_curr_simcontext;
  return kernel != nullptr ? kernel->time_stamp().value() : 0;
}

}  // namespace detail

inline Time now() { return std::max(detail::kernel_time(), detail::alarm_time); }

/// The instant that a TLM timing annotation stands for, which is never in the past.
inline Time instant_of(const sc_core::sc_time& delay) {
  return std::max<Time>(detail::kernel_time() + delay.value(), detail::alarm_time);
}

/// The TLM timing annotation for an instant: how far it is ahead of the kernel.
inline sc_core::sc_time delay_until(Time at) {
  // from_value() is a slow call, and an sc_time is nothing but its value.
  using Value = sc_core::sc_time::value_type;
  static_assert(std::is_standard_layout_v<sc_core::sc_time> &&
                sizeof(sc_core::sc_time) == sizeof(Value));
  sc_core::sc_time delay;
  reinterpret_cast<Value&>(delay) = at - std::min(at, detail::kernel_time());
  return delay;
}

/// Calls a function at a chosen time, from an SC_METHOD.
///
/// Alarms that fall on one instant ring in the order of their construction. SystemC leaves that
/// order open, and in practice it shifts with unrelated events, so a result would change with a
/// clock or a listener that it does not depend on. Cancelling leaves nothing in the kernel.
class Alarm {
 public:
  explicit Alarm(std::function<void()> action);
  ~Alarm() { cancel(); }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// Rings no later than `at`; a time in the past means now, after the caller has returned.
  void ring_by(Time at) {
    if (at < due_) bring_forward(at);
  }
  /// Says what the next ring will work on.
  void expect(const Footprint& footprint) { footprint_ = footprint; }
  void cancel() {
    if (due_ != kNever) withdraw();
  }
  /// kNever if it is not set.
  Time due() const { return due_; }

  /// Temporal decoupling: alarms due before `horizon` ring one after another, without a return to
  /// the kernel between them. That changes no result as long as alarms are the only activity, so
  /// only whoever owns the whole simulation may ask for it. Zero, the default, ends it.
  static void run_ahead_until(Time horizon);

  /// How many times alarms have rung in this process: a bound on kernel activations.
  static std::uint64_t rings();
  /// When the next alarm is due, or kNever. Above kEndOfTime, simulated time has run out.
  static Time next_due();

 private:
  friend class AlarmProcess;
  void bring_forward(Time at);
  void withdraw();

  std::function<void()> action_;
  Time due_ = kNever;
  Footprint footprint_;
  std::uint32_t number_ = 0;
};

}  // namespace pvrdma
