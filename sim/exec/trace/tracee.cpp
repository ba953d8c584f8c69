#include "sim/exec/trace/tracee.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <vector>

namespace pvrdma::exec {
namespace {

constexpr std::array kArgumentRegisters{&user_regs_struct::rdi, &user_regs_struct::rsi,
                                        &user_regs_struct::rdx, &user_regs_struct::r10,
                                        &user_regs_struct::r8,  &user_regs_struct::r9};
constexpr unsigned kSyscallLength = 2;
/// The kernel's ERESTARTSYS.
constexpr long kRestartIfHandlerAsks = -512;

}  // namespace

bool Tracee::is_stopped() const {
  unsigned long ignored = 0;
  return ptrace(PTRACE_GETEVENTMSG, id_, 0, &ignored) == 0;
}

// A request fails only if the thread was killed, which the next wait reports.
const user_regs_struct& Tracee::registers() {
  if (!registers_) ptrace(PTRACE_GETREGS, id_, 0, &registers_.emplace());
  return *registers_;
}

user_regs_struct& Tracee::change_registers() {
  registers();
  changed_ = true;
  return *registers_;
}

user_fpregs_struct Tracee::float_registers() const {
  user_fpregs_struct values{};
  ptrace(PTRACE_GETFPREGS, id_, 0, &values);
  return values;
}

siginfo_t Tracee::signal_info() const {
  siginfo_t info{};
  ptrace(PTRACE_GETSIGINFO, id_, 0, &info);
  return info;
}

void Tracee::go(int request, int signal) {
  if (changed_) ptrace(PTRACE_SETREGS, id_, 0, &*registers_);
  changed_ = before_call_ = false;
  registers_.reset();
  ptrace(static_cast<__ptrace_request>(request), id_, 0, static_cast<long>(signal));
}

void Tracee::resume(int signal) { go(PTRACE_CONT, signal); }

Stop Tracee::decode(int status) {
  using enum Stop::Kind;
  if (!WIFSTOPPED(status)) return {ended, status};
  const int event = status >> 16;
  switch (event) {
    case 0:
      return WSTOPSIG(status) == (SIGTRAP | 0x80) ? Stop{returned} : Stop{signal, WSTOPSIG(status)};
    case PTRACE_EVENT_SECCOMP: before_call_ = true; return {call};
    case PTRACE_EVENT_STOP: return {paused};
    case PTRACE_EVENT_EXEC: return {executed};
    default: break;
  }
  unsigned long child = 0;
  ptrace(PTRACE_GETEVENTMSG, id_, 0, &child);
  return {event == PTRACE_EVENT_VFORK ? vforked : cloned, static_cast<int>(child)};
}

std::optional<Stop> Tracee::wait_for(Patience patience) {
  const std::optional<int> status = tracer_.wait_for(id_, patience);
  return status ? std::optional(decode(*status)) : std::nullopt;
}

Stop Tracee::interrupt() {
  ptrace(PTRACE_INTERRUPT, id_, 0, 0);
  const Stop stop = wait();
  // If it had stopped already, the interrupt is still pending, and would cut its call short.
  if (stop.kind == Stop::Kind::call) {
    run({SYS_getpid});
    reenter();
  }
  return stop;
}

std::optional<Stop> Tracee::step() {
  for (;;) {
    go(PTRACE_SINGLESTEP);
    const Stop stop = wait();
    if (stop.kind == Stop::Kind::signal && stop.value == SIGTRAP) return std::nullopt;
    if (stop.kind != Stop::Kind::paused) return stop;
  }
}

Call Tracee::call() {
  Call made{static_cast<long>(registers().orig_rax)};
  for (std::size_t i = 0; i < made.args.size(); ++i)
    made.args[i] = registers().*kArgumentRegisters[i];
  return made;
}

void Tracee::answer(long result) {
  if (before_call_) change_registers().orig_rax = -1;
  change_registers().rax = result;
}

void Tracee::reach(Stop::Kind kind, int request) {
  for (;;) {
    go(request);
    const Stop stop = wait();
    if (stop.kind == kind) return;
    if (stop.kind == Stop::Kind::ended) throw TraceeEnded{stop.value};
  }
}

long Tracee::run(const Call& call) {
  const user_regs_struct own = registers();
  user_regs_struct& changed = change_registers();
  changed.orig_rax = call.number;
  for (std::size_t i = 0; i < call.args.size(); ++i) changed.*kArgumentRegisters[i] = call.args[i];
  reach(Stop::Kind::returned, PTRACE_SYSCALL);
  const auto result = static_cast<long>(registers().rax);
  change_registers() = own;
  answer(result);
  return result;
}

long Tracee::run_with(const Call& call, std::size_t index, std::span<const std::uint8_t> data) {
  // The top of the stack is borrowed, since what lies below it may not be mapped yet.
  const std::uint64_t top = registers().rsp;
  const auto before = memory().load_array<std::uint8_t>(top, data.size());
  memory().write(top, data);
  const long result = run(call.with(index, top));
  memory().store_array(top, before);
  return result;
}

void Tracee::reenter() {
  user_regs_struct& changed = change_registers();
  changed.rax = changed.orig_rax;
  changed.rip -= kSyscallLength;
  // No handler may run on the way.
  std::uint64_t mask = 0;
  const std::uint64_t all = ~mask;
  ptrace(PTRACE_GETSIGMASK, id_, sizeof mask, &mask);
  ptrace(PTRACE_SETSIGMASK, id_, sizeof all, &all);
  reach(Stop::Kind::call, PTRACE_CONT);
  ptrace(PTRACE_SETSIGMASK, id_, sizeof mask, &mask);
}

void Tracee::answer_interrupted() {
  run({SYS_getpid});
  answer(kRestartIfHandlerAsks);
}

}  // namespace pvrdma::exec
