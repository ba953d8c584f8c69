#include "sim/host/stepping.h"

#include <algorithm>
#include <stdexcept>
#include <systemc>

#include "model/core/alarm.h"

namespace pvrdma::sim {
namespace {

bool inside_thread() {
  if (sc_core::sc_get_status() != sc_core::SC_RUNNING) return false;
  if (sc_core::sc_get_current_process_handle().proc_kind() == sc_core::SC_METHOD_PROC_) {
    throw std::logic_error("a call that blocks was made from a callback of the simulation");
  }
  return true;
}

/// When something next happens, or kNever.
Time next_activity(bool thread) {
  if (thread) return Alarm::next_due() > kEndOfTime ? kNever : Alarm::next_due();
  if (sc_core::sc_get_status() == sc_core::SC_ELABORATION) return now();
  return sc_core::sc_pending_activity() ? instant_of(sc_core::sc_time_to_pending_activity())
                                        : kNever;
}

void step_to(Time at, bool thread) {
  if (thread) {
    sc_core::wait(delay_until(at));
  } else {
    sc_core::sc_start(delay_until(at));
  }
}

Time deadline_after(Time limit) { return now() + std::min(limit, kEndOfTime); }

}  // namespace

bool run_until(const std::function<bool()>& done, Time limit) {
  const bool thread = inside_thread();
  const Time deadline = deadline_after(limit);
  while (!done()) {
    const Time next = next_activity(thread);
    if (next > deadline) return false;
    step_to(next, thread);
  }
  return true;
}

void run_for(Time duration) {
  const Time deadline = deadline_after(duration);
  if (duration != 0) step_to(deadline, inside_thread());
  run_until_quiet(0);
}

bool run_until_quiet(Time limit) {
  run_until([] { return false; }, limit);
  return next_activity(inside_thread()) == kNever;
}

}  // namespace pvrdma::sim
