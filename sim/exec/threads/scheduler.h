#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sim/exec/threads/file_watch.h"
#include "sim/exec/threads/headway.h"
#include "sim/exec/threads/thread.h"

namespace pvrdma::exec {

/// Decides when in simulated time each thread next runs. Each has a core of its own.
///
/// Whoever serves a stop may make the thread wait, by one of the first six methods. Otherwise it
/// goes on at once, so that nothing changes between a look at a file and the call that uses it.
class Scheduler {
 public:
  /// `wakeups` says for each node how long a blocked thread takes to run again.
  Scheduler(std::vector<Time> wakeups, Time stall_limit)
      : wakeups_(std::move(wakeups)), headway_(stall_limit) {}

  /// Its call blocks, and is served again when it is woken or its deadline comes. If a signal is
  /// pending, the call is interrupted instead.
  void block(Thread& thread, Wait wait);
  /// The same, for a call that no file or event announces the end of.
  void retry(Thread& thread, std::string what);
  /// Until release().
  void hold(Thread& thread, std::string what);
  /// It is busy until then.
  static void delay(Thread& thread, Time until, std::function<void()> then = {});
  /// The stop has achieved nothing, and takes the step that the thread's pace gives it. `wait` only
  /// says what it is and which files it watches.
  void idle(Thread& thread, std::uint64_t site, IdlePace::Look look, Wait wait,
            std::function<void()> then = {});
  /// It was found in a loop that waits on memory.
  void spin(Thread& thread, Loop loop, bool never_left);

  /// The stop has achieved something.
  void note_work(Thread& thread);
  /// Ends a wait; the thread runs when it has woken up.
  void wake(Thread& thread);
  /// It runs at once, after `then`.
  void release(Thread& thread, std::function<void()> then = {});
  /// Memory may have changed, which the thread can see at `at` if it spins.
  void disturb(Thread& thread, Time at);
  /// A signal may have been sent to it.
  void note_signal(Process& process);
  /// The thread has run, and may have written to memory that others on its node watch.
  void stir(const Thread& thread, bool pollers_too = true);
  /// For one whose alarm rings.
  void end_wait(Thread& thread);
  /// For one that ends.
  void forget(Thread& thread);

  FileWatch& files() { return files_; }
  Headway& headway() { return headway_; }
  /// Serves the call at which a thread stands.
  std::function<void(Thread&)> serve;

 private:
  void begin_wait(Thread& thread, Wait wait, std::function<void()> then);
  static bool has_signal(Thread& thread, const Wait& wait);
  static void interrupt(Thread& thread, const Wait& wait);

  std::vector<Time> wakeups_;
  Headway headway_;
  FileWatch files_;
  std::vector<std::vector<Thread*>> spinners_{wakeups_.size()};  ///< By node.
};

}  // namespace pvrdma::exec
