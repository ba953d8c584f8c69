#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <systemc>

#include "model/core/time.h"

namespace pvrdma {

inline Time now() { return sc_core::sc_get_curr_simcontext()->time_stamp().value(); }

/// The instant that a TLM timing annotation stands for.
inline Time instant_of(const sc_core::sc_time& delay) { return now() + delay.value(); }

/// The TLM timing annotation for an instant; zero if it is past.
inline sc_core::sc_time delay_until(Time at) {
  const Time current = now();
  return at > current ? sc_core::sc_time::from_value(at - current) : sc_core::SC_ZERO_TIME;
}

/// Calls a function at a chosen time, from an SC_METHOD.
///
/// Alarms that fall on one instant ring in the order of their construction. SystemC leaves that
/// order open, and in practice it shifts with unrelated events, so a result would change with a
/// clock or a listener that it does not depend on. Cancelling leaves nothing in the kernel.
class Alarm {
 public:
  explicit Alarm(std::function<void()> action);
  ~Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// Rings no later than `at`; a time in the past means now, after the caller has returned.
  void ring_by(Time at) {
    if (at < due_) bring_forward(at);
  }
  void cancel();
  /// kNever if it is not set.
  Time due() const { return due_; }

  /// How many times alarms have rung in this process: a bound on kernel activations.
  static std::uint64_t rings();
  /// When the next alarm is due, or kNever. Above kEndOfTime, simulated time has run out.
  static Time next_due();

 private:
  friend class Agenda;
  void bring_forward(Time at);

  std::function<void()> action_;
  Time due_ = kNever;
  std::uint64_t rank_;
  std::size_t position_ = 0;
};

}  // namespace pvrdma
