#include "sim/fabric/priority_queues.h"

#include <bit>
#include <utility>

namespace pvrdma::sim {

void PriorityQueues::share_below(unsigned strict_from,
                                 const std::array<std::uint64_t, kPriorities>& weights) {
  constexpr std::uint32_t kBytesForEachWeight = 1024;
  strict_ = static_cast<std::uint8_t>(0xff << strict_from);
  for (unsigned priority = 0; priority < kPriorities; ++priority)
    queues_[priority].quantum = kBytesForEachWeight * static_cast<std::uint32_t>(weights[priority]);
}

void PriorityQueues::push(QueuedFrame queued) {
  waiting_ |= 1U << queued.priority;
  queues_[queued.priority].frames.push(std::move(queued));
}

unsigned PriorityQueues::choose(std::uint8_t among) {
  if (const unsigned strict = among & strict_; strict != 0) return std::bit_width(strict) - 1;
  const auto takes_part = [&] { return (among >> turn_ & 1) != 0; };
  while (!takes_part() || queues_[turn_].deficit < queues_[turn_].frames.front().frame->size()) {
    turn_ = (turn_ + 1) % kPriorities;
    if (takes_part()) queues_[turn_].deficit += queues_[turn_].quantum;
  }
  return turn_;
}

QueuedFrame PriorityQueues::pop(unsigned priority) {
  Queue& queue = queues_[priority];
  QueuedFrame queued = queue.frames.pop();
  if ((strict_ >> priority & 1) == 0) queue.deficit -= queued.frame->size();
  if (queue.frames.empty()) {
    waiting_ &= ~(1U << priority);
    queue.deficit = 0;
  }
  return queued;
}

}  // namespace pvrdma::sim
