#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

/// The one command of a run, or the server and the client of a pair, and how they end.
class Commands {
 public:
  /// `processes` has one for each node from the first. The others start once the first listens.
  /// `on_end` is called once; its failure is null if all have succeeded.
  Commands(Supervisor& supervisor, const std::vector<pid_t>& processes,
           std::function<void(const RunFailure*)> on_end);

  void on_listen(std::uint32_t node);
  /// That of the first one that failed, as a shell gives it.
  int exit_code() const { return exit_code_; }
  const std::optional<RunFailure>& failure() const { return failure_; }

 private:
  void on_process_ended(const Process& process, int status);

  Supervisor& supervisor_;
  std::function<void(const RunFailure*)> on_end_;
  std::vector<pid_t> running_;
  std::vector<Thread*> clients_;  ///< Until they start.
  int exit_code_ = 0;
  std::optional<RunFailure> failure_;
  Alarm end_of_grace_{[this] { on_end_(&*failure_); }};
};

}  // namespace pvrdma::exec
