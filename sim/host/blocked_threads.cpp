#include "sim/host/blocked_threads.h"

#include <sysc/kernel/sc_dynamic_processes.h>

#include <algorithm>

#include "model/core/alarm.h"

namespace pvrdma::sim {

BlockedThreads& BlockedThreads::get() {
  // Never destroyed: the kernel outlives statics and refers to its events.
  static auto* const threads = new BlockedThreads;
  return *threads;
}

BlockedThreads::BlockedThreads() {
  // Work that sc_main posts between two calls of sc_start() shows only as an alarm.
  due_or_alarm_ |= Alarm::ring_event();
  due_or_alarm_ |= due_;
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&due_);
  sc_core::sc_spawn([this] { check(); }, sc_core::sc_gen_unique_name("blocked_threads"), &options);
}

bool BlockedThreads::wait_until(const std::function<bool()>& done, Time deadline) {
  Waiter waiter{done, deadline};
  waiters_.push_back(&waiter);
  check_again();
  try {
    sc_core::wait(waiter.resume);
  } catch (...) {  // The thread was killed or reset.
    std::erase(waiters_, &waiter);
    throw;
  }
  if (waiter.error) std::rethrow_exception(waiter.error);
  return waiter.satisfied;
}

void BlockedThreads::check_again() {
  if (!waiters_.empty()) due_.notify(sc_core::SC_ZERO_TIME);
}

bool BlockedThreads::Waiter::may_resume() {
  try {
    satisfied = done();
  } catch (...) {
    error = std::current_exception();
  }
  return satisfied || error || now() >= deadline;
}

void BlockedThreads::check() {
  // Another process may also be waiting for the end of the instant, so one of the two must yield.
  constexpr unsigned kMostDeltas = 1000;
  due_.cancel();
  if (waiters_.empty()) return;
  const bool yields = deltas_waited_ == kMostDeltas;
  if (!yields && sc_core::sc_pending_activity_at_current_time()) {
    ++deltas_waited_;
    return check_again();
  }
  deltas_waited_ = 0;

  // One at a time, so that its condition still holds when it runs.
  if (const auto ready = std::ranges::find_if(waiters_, &Waiter::may_resume);
      ready != waiters_.end()) {
    (*ready)->resume.notify();
    waiters_.erase(ready);
    return check_again();
  }
  Time next = yields ? now() + 1 : next_kernel_activity();
  for (const Waiter* waiter : waiters_) next = std::min(next, waiter->deadline);
  if (next != kNever) due_.notify(delay_until(next));
  sc_core::next_trigger(due_or_alarm_);
}

}  // namespace pvrdma::sim
