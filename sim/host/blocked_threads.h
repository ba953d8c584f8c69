#pragma once

#include <exception>
#include <functional>
#include <systemc>
#include <vector>

#include "model/core/time.h"

namespace pvrdma::sim {

/// The SC_THREADs that wait for a condition, which any process may make true.
///
/// No event announces that, so one method follows the kernel from activity to activity, and tests
/// the conditions at the end of each instant. It costs nothing while nothing happens.
class BlockedThreads {
 public:
  static BlockedThreads& get();

  /// From a thread. False if `deadline` comes first.
  bool wait_until(const std::function<bool()>& done, Time deadline);
  /// From sc_main, which may have changed anything while the kernel was paused.
  void check_again();

 private:
  struct Waiter {
    const std::function<bool()>& done;
    Time deadline;
    bool satisfied = false;
    std::exception_ptr error;
    sc_core::sc_event resume;

    bool may_resume();
  };

  BlockedThreads();
  void check();

  std::vector<Waiter*> waiters_;
  sc_core::sc_event due_;
  sc_core::sc_event_or_list due_or_alarm_;
  unsigned deltas_waited_ = 0;
};

}  // namespace pvrdma::sim
