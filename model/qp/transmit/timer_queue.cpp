#include "model/qp/transmit/timer_queue.h"

namespace pvrdma {

void TimerQueue::start(std::uint32_t handle, Time deadline) {
  if (handle >= timers_.size()) timers_.resize(handle + 1);
  if (!running(handle)) ++running_;
  timers_[handle].deadline = deadline;
  if (deadline < timers_[handle].queued_for) enqueue(handle);
  alarm_.ring_by(heap_.top().first);
}

void TimerQueue::stop(std::uint32_t handle) {
  if (!running(handle)) return;
  timers_[handle].deadline = kNever;
  // Entries that are left over must not prolong a finished run.
  if (--running_ == 0) alarm_.cancel();
}

void TimerQueue::enqueue(std::uint32_t handle) {
  timers_[handle].queued_for = timers_[handle].deadline;
  heap_.emplace(timers_[handle].deadline, handle);
}

void TimerQueue::expire() {
  while (!heap_.empty() && heap_.top().first <= now()) {
    const auto [due, handle] = heap_.top();
    heap_.pop();
    Timer& timer = timers_[handle];
    if (timer.queued_for != due) continue;
    timer.queued_for = kNever;
    if (timer.deadline <= now()) {
      stop(handle);
      expired_(handle);
    } else if (running(handle)) {
      enqueue(handle);
    }
  }
  if (running_ > 0) alarm_.ring_by(heap_.top().first);
}

}  // namespace pvrdma
