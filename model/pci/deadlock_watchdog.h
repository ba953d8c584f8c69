#pragma once

#include <functional>

#include "model/core/alarm.h"
#include "model/core/scope.h"

namespace pvrdma {

/// A command is answered only after its DMA. If the platform's bus stays locked while a blocking
/// caller waits for that answer, neither can go on. This says so, and later ends the wait.
class DeadlockWatchdog {
 public:
  DeadlockWatchdog(const Scope& scope, Time command_time, std::function<void()> give_up);

  void begin_wait(Time at);
  void end_wait();

 private:
  Counter dma_requests() const;
  void check();

  Scope scope_;
  Time period_;
  std::function<void()> give_up_;
  unsigned waits_ = 0;
  Counter requests_seen_ = 0;
  bool warned_ = false;
  Alarm alarm_{[this] { check(); }};
};

}  // namespace pvrdma
