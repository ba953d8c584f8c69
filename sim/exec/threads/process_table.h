#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "sim/exec/threads/thread.h"

namespace pvrdma::exec {

/// The processes and threads of a run, from their first stop to their end.
class ProcessTable {
 public:
  ProcessTable(Tracer& tracer, std::function<void(Thread&)> on_due)
      : tracer_(tracer), on_due_(std::move(on_due)) {}

  /// A thread of a process that is known, or else the first of a new one on `node`.
  Thread& add(pid_t id, std::uint32_t node);
  /// For one that has ended. It stays in memory until collect().
  void remove(Thread& thread);
  /// Waits until all its threads but `reaped` have ended, which they must be about to. Returns the
  /// process's wait status.
  int reap(Process& process, pid_t reaped, int status);
  void remove(Process& process);
  /// Frees those that were removed, but for one whose alarm is still ringing.
  void collect(const Thread& ringing);

  /// Null if there is none. These ids are the supervisor's.
  Process* find_process(pid_t id);
  Thread* find_thread(pid_t id);
  /// In the order in which they began.
  const std::vector<Process*>& processes() const { return live_; }

 private:
  Tracer& tracer_;
  std::function<void(Thread&)> on_due_;
  std::list<Process> processes_;
  std::list<Thread> threads_;
  std::vector<Process*> live_;
  bool has_garbage_ = false;
};

/// "node1: rping (process 12)"
std::string name_of(const Process& process);
/// The same, and which thread if there are several.
std::string name_of(const Thread& thread);

}  // namespace pvrdma::exec
