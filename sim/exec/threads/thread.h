#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "model/core/alarm.h"
#include "posix/descriptor.h"
#include "sim/exec/threads/file_watch.h"
#include "sim/exec/time/idle_pace.h"
#include "sim/exec/trace/loop.h"
#include "sim/exec/trace/tracee.h"

namespace pvrdma::exec {

struct Thread;

struct Process {
  pid_t id = 0;
  pid_t inner_id = 0;  ///< As the programs see it.
  std::uint32_t node = 0;
  posix::Descriptor handle;  ///< A pidfd.
  std::string program;
  pid_t parent = 0;
  std::vector<Thread*> threads;  ///< The main one first.
  /// A thread of its parent, which is held until this one has a program of its own.
  pid_t vforked_by = 0;
  Time cpu_of_ended_threads = 0;
  std::set<std::uint64_t> counting_spins;  ///< Loops that count, and have had a wake-up.
  std::string last_fault;                  ///< Where it was when it last got a fault's signal.
};

/// Why a thread does not run.
struct Wait {
  enum class Kind : std::uint8_t {
    // In a blocking call, which is served again when it wakes.
    call,
    input,  ///< For the run's standard input, which comes in its own time.
    child,
    futex,
    sleep,
    // Not so.
    held,     ///< By the supervisor, which no signal ends.
    polling,  ///< Between two turns of a loop that makes calls.
    memory,   ///< In a loop that makes none.
  };
  struct File {
    posix::Descriptor copy;
    std::uint32_t events = 0;
  };
  struct Futex {
    std::uint64_t address = 0;
    std::uint32_t bitset = 0;
    bool shared = false;
  };

  Kind kind = Kind::call;
  std::string what;  ///< Follows the thread's name in a report: "reads from a pipe".
  Time deadline = kNever;
  std::vector<File> files;  ///< Any that is ready wakes it.
  Futex futex;
  bool restarts = false;           ///< After a handler with SA_RESTART. Otherwise it gets EINTR.
  std::uint64_t mask_address = 0;  ///< Of the signal mask that the call waits with.
  std::uint64_t awaited_signals = 0;
  /// Gives the caller what it is owed if a signal ends the call.
  std::function<void()> on_signal;

  bool spins() const { return kind == Kind::polling || kind == Kind::memory; }
};

struct Thread {
  Thread(Tracer& tracer, pid_t id, Process& owner, const std::function<void(Thread&)>& on_due)
      : tracee(tracer, id), process(owner), alarm([this, on_due] { on_due(*this); }) {}

  ProcessMemory memory() const { return tracee.memory(); }
  /// Simulated time in which it was not blocked.
  Time cpu_time() const {
    return (wait && !wait->spins() ? waits_since : now()) - born - blocked_for;
  }

  Tracee tracee;
  Process& process;
  pid_t inner_id = 0;
  Alarm alarm;
  bool has_ended = false;

  std::optional<Wait> wait;
  std::list<FileWatch::Entry> watched;
  /// What its alarm does before it resumes the thread.
  std::function<void()> next;
  int signal = 0;  ///< To deliver when it resumes.
  bool may_have_signals = false;

  Call call;
  Time call_began = 0;
  std::uint64_t call_progress = 0;  ///< Bytes that the call has moved so far.

  IdlePace pace;
  std::optional<Loop> loop;    ///< That it was last found in, until it has left it.
  bool left_loop = false;      ///< Since its last stop, because memory had changed.
  bool was_disturbed = false;  ///< Since it last ran.
  std::uint64_t last_loop = 0;
  bool in_provider = false;  ///< It stopped at a doorbell, and so holds a lock of the provider's.
  Patience patience{1000};   ///< How long it runs before it is searched for a loop.

  Time instant = 0;  ///< Of its last stop, and how many it has made then.
  std::uint64_t stops_at_instant = 0;
  Time born = now();
  Time waits_since = 0;
  Time blocked_for = 0;
};

}  // namespace pvrdma::exec
