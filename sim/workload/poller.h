#pragma once

#include <cstdint>
#include <functional>

#include "model/core/alarm.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// A thread that consumes a CQ: it spins, or it waits for an event, arms and polls.
class Poller {
 public:
  struct Handlers {
    std::function<void(const abi::Cqe&)> entry;
    std::function<void()> drained;
  };

  Poller(Testbed& testbed, std::uint32_t node, Cpu& cpu, std::uint64_t outstanding, bool events);

  CompletionQueue& queue() { return queue_; }
  void start(Handlers handlers);
  /// From `entry`: reports the interrupt and the poll that brought it, up to the core's time.
  void stamp(OperationId operation) const;

 private:
  void drain();
  void on_event();
  void check_sleeper();

  Testbed& testbed_;
  const Scope& scope_;
  Cpu& cpu_;
  bool events_;
  CompletionQueue queue_;
  Handlers handlers_;
  Time poll_began_ = 0;
  Alarm wake_{[this] { drain(); }};
  Alarm overdue_{[this] { check_sleeper(); }};
};

}  // namespace pvrdma::sim
