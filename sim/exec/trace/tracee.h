#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>
#include <span>

#include "sim/exec/trace/memory.h"
#include "sim/exec/trace/tracer.h"

namespace pvrdma::exec {

struct Call {
  long number = 0;
  std::array<std::uint64_t, 6> args{};

  /// An argument of type int, whose register's upper half means nothing.
  int integer(std::size_t index) const { return static_cast<int>(args.at(index)); }
  Call with(std::size_t index, std::uint64_t value) const {
    Call changed = *this;
    changed.args.at(index) = value;
    return changed;
  }
};

struct Stop {
  enum class Kind : std::uint8_t {
    call,      ///< Before a system call that the filter traps.
    returned,  ///< After one.
    signal,    ///< Before a signal is delivered; also after a single step.
    paused,    ///< By interrupt(), or as a new thread.
    cloned,
    vforked,
    executed,
    ended,
  };
  Kind kind = Kind::paused;
  int value = 0;  ///< The signal, the new thread, or the wait status of the end.
};

/// Thrown if a thread is killed while it is made to run a call.
struct TraceeEnded {
  int status = 0;
};

/// One traced thread, which is stopped except between resume() and the end of a wait.
class Tracee {
 public:
  Tracee(Tracer& tracer, pid_t id) : tracer_(tracer), id_(id) {}

  pid_t id() const { return id_; }
  /// An execve gives any thread the id of its process.
  void take_id(pid_t id) { id_ = id; }
  ProcessMemory memory() const { return ProcessMemory(id_); }
  /// False once a SIGKILL has taken it out of its stop.
  bool is_stopped() const;

  const user_regs_struct& registers();
  /// Changes take effect when it goes on.
  user_regs_struct& change_registers();
  user_fpregs_struct float_registers() const;
  siginfo_t signal_info() const;

  void resume(int signal = 0);
  Stop wait() { return decode(tracer_.wait(id_)); }
  std::optional<Stop> wait_for(Patience patience);
  /// Stops it while it runs. It may reach another stop first.
  Stop interrupt();
  /// Runs one instruction. Returns any other stop that it comes to.
  std::optional<Stop> step();

  // The rest is for a thread at a `call` stop.
  Call call();
  /// The call returns this, without being made if it has not been yet.
  void answer(long result);
  /// Makes this call in place of the thread's own, whose result it becomes. It must not block.
  long run(const Call& call);
  /// The same, with argument `index` pointing to a copy of `data`.
  long run_with(const Call& call, std::size_t index, std::span<const std::uint8_t> data);
  /// After run(): back to the stop before its own call, as if nothing had happened.
  void reenter();
  /// Ends the call as a signal does, which must be pending: SA_RESTART decides whether it restarts.
  void answer_interrupted();

 private:
  void go(int request, int signal = 0);
  Stop decode(int status);
  /// Waits for a stop of this kind. Throws TraceeEnded.
  void reach(Stop::Kind kind, int request);

  Tracer& tracer_;
  pid_t id_;
  std::optional<user_regs_struct> registers_;
  bool changed_ = false;
  bool before_call_ = false;
};

}  // namespace pvrdma::exec
