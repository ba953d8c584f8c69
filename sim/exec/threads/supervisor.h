#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/core/random.h"
#include "sim/exec/threads/process_table.h"
#include "sim/exec/threads/scheduler.h"
#include "sim/exec/threads/stretch.h"

namespace pvrdma::exec {

/// Thrown to end the run.
struct RunFailure {
  std::string kind;
  std::string message;
};

/// Runs each thread when its alarm rings, and hands its stops to the layers above. Exactly one
/// thread runs at a time, and only while the model stands still.
class Supervisor {
 public:
  struct Options {
    std::vector<Time> wakeups;  ///< By node.
    Time stall_limit = 0;
    double cpu_scale = 0;
    Time compute_limit = 60 * kSecond;
    std::uint64_t seed = 1;
  };
  /// It may answer the call, make the thread wait, or throw CallError. Otherwise Linux gets the
  /// call.
  using Handler = std::function<void(Thread&)>;
  /// What the layers above hear of. Any may be left out.
  struct Listener {
    /// At each stop: charges for what the thread did since the last. Returns when it is done.
    std::function<Time(Thread&)> charge;
    /// True if it has dealt with a SIGSEGV.
    std::function<bool(Thread&, const siginfo_t&)> fault;
    std::function<void(Thread&)> thread_ended;
    std::function<void(Process&)> executed;
    std::function<void(Process&, int status)> process_ended;
    /// Called often, to see if the run should stop. May throw RunFailure.
    std::function<void()> check;
    std::function<void(const RunFailure&)> failed;
  };

  explicit Supervisor(Options options);

  void on(std::initializer_list<long> calls, const Handler& handler);
  void listen(Listener listener) { listeners_.push_back(std::move(listener)); }
  /// Takes over a process that was seized and is on its way to its first stop, and holds it there.
  Thread& adopt(pid_t process, std::uint32_t node, std::string held_for);
  void start(Thread& adopted);
  /// No thread runs again.
  void halt() { halted_ = true; }

  /// Fails the call with this errno, and names it in a warning.
  [[noreturn]] void refuse(const Thread& thread, const std::string& what, int error);
  /// Each is kept once.
  void warn(const std::string& warning);
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// A line for each thread.
  std::string describe_waits() const;

  /// Lets a thread that is not the last of its process make its `exit` call.
  void end_thread(Thread& thread);
  /// After a call that may have sent SIGKILL.
  void reap_the_killed();

  Scheduler& scheduler() { return scheduler_; }
  ProcessTable& table() { return table_; }
  Random& random() { return random_; }

 private:
  void on_due(Thread& thread);
  void run(Thread& thread);
  void on_stop(Thread& thread, const Stop& stop);
  /// Does `then` once the thread has been charged for its stretch.
  void arrive(Thread& thread, Time computed, std::function<void()> then);
  void serve(Thread& thread);
  void on_signal(Thread& thread, int signal);
  void on_clone(Thread& thread, const Stop& stop);
  void on_exec(Thread& thread);
  void hide_real_time(Thread& thread);
  bool hand_over_lock(Thread& thread);
  void drop(Thread& thread);
  void end_process(Process& process, pid_t reaped, int status);
  void release_vfork_parent(Process& process);
  void check();

  Options options_;
  Random random_{options_.seed, "programs"};
  Tracer tracer_{[this] { check(); }};
  Scheduler scheduler_{options_.wakeups, options_.stall_limit};
  ProcessTable table_{tracer_, [this](Thread& thread) { on_due(thread); }};
  StretchRunner stretches_{options_.cpu_scale != 0, options_.compute_limit};
  std::unordered_map<long, Handler> handlers_;
  std::vector<Listener> listeners_;
  std::vector<std::string> warnings_;
  std::uint64_t stops_ = 0;
  bool halted_ = false;
};

}  // namespace pvrdma::exec
