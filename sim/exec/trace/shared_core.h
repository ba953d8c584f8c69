#pragma once

#include <sched.h>

#include <csignal>

namespace pvrdma::exec {

/// Makes a switch between this process and the threads that it traces cheap: all share one
/// processor, and all trap `rdtsc`, so that Linux need not change a control register each time.
/// There can be one at a time.
class SharedCore {
 public:
  /// Processes that are started afterwards stay on the core too.
  SharedCore();
  ~SharedCore();
  SharedCore(const SharedCore&) = delete;
  SharedCore& operator=(const SharedCore&) = delete;

  /// This process may still use `rdtsc`, which ends its trapping until the next call.
  static void trap_own_counter();

 private:
  cpu_set_t processors_{};  ///< Those that it could use before.
};

}  // namespace pvrdma::exec
