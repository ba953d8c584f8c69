#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <optional>

namespace pvrdma::exec {

using Patience = std::chrono::microseconds;

/// Collects the wait statuses of all traced threads, since Linux reports the end of a process only
/// after that of each of its threads. While it exists, the process has no other use for SIGCHLD.
class Tracer {
 public:
  /// `on_delay` is called a few times a second during a long wait, and may throw.
  explicit Tracer(std::function<void()> on_delay = {});
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// Traces a process and all that it starts, which die with this one. Throws std::system_error.
  static void seize(pid_t process);

  /// Nothing if the thread neither stops nor ends in that much wall time.
  std::optional<int> wait_for(pid_t thread, Patience patience);
  int wait(pid_t thread);
  /// Drops a status that nobody will ask for.
  void forget(pid_t thread) { statuses_.erase(thread); }

 private:
  std::optional<int> take(pid_t thread);

  std::function<void()> on_delay_;
  std::map<pid_t, int> statuses_;
  sigset_t child_signal_{};
  sigset_t mask_before_{};
};

}  // namespace pvrdma::exec
