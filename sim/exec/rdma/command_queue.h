#pragma once

#include <deque>
#include <functional>
#include <systemc>

namespace pvrdma::exec {

/// Runs a node's calls to its driver in turn, in an SC_THREAD, so that all else goes on meanwhile.
class CommandQueue {
 public:
  CommandQueue();

  /// It may block, and must not throw.
  void submit(std::function<void()> job);
  /// Alarms must not run ahead of the kernel while this holds.
  bool is_busy() const { return !jobs_.empty(); }

 private:
  std::deque<std::function<void()>> jobs_;
  sc_core::sc_event submitted_;
};

}  // namespace pvrdma::exec
