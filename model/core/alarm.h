#pragma once

#include <cstdint>
#include <functional>
#include <systemc>

#include "model/core/time.h"

namespace pvrdma {

/// sc_time_stamp() without the call into the library.
inline Time now() {
  const sc_core::sc_simcontext* kernel = sc_core::sc_curr_simcontext;
  return kernel != nullptr ? kernel->time_stamp().value() : 0;
}

/// The instant that a TLM timing annotation stands for.
inline Time instant_of(const sc_core::sc_time& delay) { return now() + delay.value(); }

/// The TLM timing annotation for an instant; zero if it is past.
inline sc_core::sc_time delay_until(Time at) {
  const Time current = now();
  if (at <= current) return {};
  // from_value() is a slow call, and a product is inline and exact while it fits in a double.
  static const sc_core::sc_time picosecond = sc_core::sc_time::from_value(1);
  if (at - current > kSecond) return sc_core::sc_time::from_value(at - current);
  return picosecond * static_cast<double>(at - current);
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
  void cancel() {
    if (due_ != kNever) withdraw();
  }
  /// kNever if it is not set.
  Time due() const { return due_; }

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
  std::uint32_t number_ = 0;
};

}  // namespace pvrdma
