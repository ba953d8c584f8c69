#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "model/core/alarm.h"

namespace pvrdma {

/// A timer for each QP handle, behind one alarm. Moving a deadline later costs a store: the heap
/// keeps the old entry, and finds the new deadline when that comes up.
class TimerQueue {
 public:
  explicit TimerQueue(std::function<void(std::uint32_t handle)> expired)
      : expired_(std::move(expired)) {}

  void start(std::uint32_t handle, Time deadline);
  void stop(std::uint32_t handle);
  bool running(std::uint32_t handle) const {
    return handle < timers_.size() && timers_[handle].deadline != kNever;
  }

 private:
  struct Timer {
    Time deadline = kNever;
    Time queued_for = kNever;
  };
  using Entry = std::pair<Time, std::uint32_t>;

  void enqueue(std::uint32_t handle);
  void expire();

  std::function<void(std::uint32_t)> expired_;
  std::vector<Timer> timers_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> heap_;
  std::uint32_t running_ = 0;
  Alarm alarm_{[this] { expire(); }};
};

}  // namespace pvrdma
