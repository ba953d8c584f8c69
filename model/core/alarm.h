#pragma once

#include <cstdint>
#include <functional>
#include <systemc>

#include "model/core/kernel_time.h"
#include "model/core/prefetch.h"
#include "model/core/time.h"

namespace pvrdma {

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
  void expect(Footprint footprint) { footprint_ = footprint; }
  void cancel() {
    if (due_ != kNever) withdraw();
  }
  /// kNever if it is not set.
  Time due() const { return due_; }

  /// Temporal decoupling: alarms due before `horizon` ring one after another, without a return to
  /// the kernel between them, up to the kernel's next activity. The kernel does not say when
  /// sc_start() will return, so only its caller may ask for this. Zero, the default, ends it, as an
  /// alarm must if it gives the kernel work; it is an error if alarms overtake that work.
  static void run_ahead_until(Time horizon);

  /// How many times alarms have rung in this process: a bound on kernel activations.
  static std::uint64_t rings();
  /// When the next alarm is due, or kNever. Above end_of_time(), simulated time has run out.
  static Time next_due();
  /// Notified whenever the kernel comes to ring alarms.
  static const sc_core::sc_event& ring_event();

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
