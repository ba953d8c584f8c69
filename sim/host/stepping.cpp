#include "sim/host/stepping.h"

#include <stdexcept>
#include <systemc>

#include "model/core/alarm.h"
#include "sim/host/blocked_threads.h"

namespace pvrdma::sim {
namespace {

bool inside_thread() {
  if (sc_core::sc_get_status() != sc_core::SC_RUNNING) return false;
  if (sc_core::sc_get_current_process_handle().proc_kind() == sc_core::SC_METHOD_PROC_) {
    throw std::logic_error("a call that blocks was made from a callback of the simulation");
  }
  return true;
}

/// kNever if time ends first.
Time deadline_after(Time limit) {
  const Time start = now();
  return start <= end_of_time() && limit <= end_of_time() - start ? start + limit : kNever;
}

Time next_activity() {
  return sc_core::sc_get_status() == sc_core::SC_ELABORATION ? now() : next_kernel_activity();
}

/// False if a process has called sc_stop().
bool run_kernel_to(Time at) {
  sc_core::sc_start(delay_until(at));
  return sc_core::sc_get_status() != sc_core::SC_STOPPED;
}

/// Runs the kernel from one activity to the next, and leaves its time at the last.
bool step_until(const std::function<bool()>& done, Time deadline) {
  BlockedThreads::get().check_again();
  while (!done()) {
    const Time next = next_activity();
    if (next == kNever || next > deadline) return false;
    if (!run_kernel_to(next)) return done();
  }
  return true;
}

bool is_stopped() { return sc_core::sc_get_status() == sc_core::SC_STOPPED; }

}  // namespace

bool run_until(const std::function<bool()>& done, Time limit) {
  const Time deadline = deadline_after(limit);
  if (inside_thread()) return done() || BlockedThreads::get().wait_until(done, deadline);
  if (step_until(done, deadline)) return true;
  if (deadline == kNever || deadline <= now() || is_stopped()) return false;
  run_kernel_to(deadline);
  return done();
}

void run_for(Time duration) {
  const Time deadline = deadline_after(duration);
  if (deadline == kNever) {
    throw std::out_of_range("run_for() would go beyond " + describe_end_of_time());
  }
  if (inside_thread()) {
    if (duration != 0) sc_core::wait(delay_until(deadline));
    while (Alarm::next_due() <= deadline) sc_core::wait(delay_until(deadline));
    return;
  }
  BlockedThreads::get().check_again();
  if (duration == 0 || run_kernel_to(deadline)) step_until([] { return false; }, now());
}

bool run_until_quiet(Time limit) {
  if (inside_thread()) return run_until([] { return Alarm::next_due() > kEndOfTime; }, limit);
  step_until([] { return false; }, deadline_after(limit));
  return next_activity() == kNever;
}

}  // namespace pvrdma::sim
