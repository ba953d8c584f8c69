#include "sim/exec/calls/clock_calls.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/times.h>

#include <array>
#include <cerrno>
#include <utility>

#include "sim/exec/calls/files.h"
#include "sim/exec/time/clock.h"
#include "sim/exec/trace/instruction.h"

namespace pvrdma::exec {
namespace {

timespec read_clock(const Thread& thread, clockid_t id) {
  // A negative one names a process or, with this bit, a thread. Only the caller's own are served.
  constexpr clockid_t kOfThread = 4;
  if (id == CLOCK_THREAD_CPUTIME_ID || (id < 0 && (id & kOfThread) != 0))
    return to_timespec(thread.cpu_time());
  if (id == CLOCK_PROCESS_CPUTIME_ID || id < 0)
    return to_timespec(simulated_cpu_time(thread.process));
  return Clock(id).read(now());
}

/// Returns the call's result.
long tell_time(Thread& thread) {
  constexpr Time kTick = 10 * kMillisecond;
  const Call& call = thread.call;
  const ProcessMemory memory = thread.memory();
  const timespec date = Clock(CLOCK_REALTIME).read(now());
  switch (call.number) {
    case SYS_clock_gettime: memory.store(call.args[1], read_clock(thread, call.integer(0))); break;
    case SYS_gettimeofday:
      memory.store_if_wanted(call.args[0], to_timeval(date));
      memory.store_if_wanted(call.args[1], std::array<int, 2>{});
      break;
    case SYS_time: memory.store_if_wanted(call.args[0], date.tv_sec); return date.tv_sec;
    case SYS_times:
      memory.store_if_wanted(call.args[0],
                             tms{static_cast<clock_t>(simulated_cpu_time(thread.process) / kTick)});
      return static_cast<long>(now() / kTick);
    default: {
      const int who = call.integer(0);
      fail_unless(who == RUSAGE_SELF || who == RUSAGE_THREAD || who == RUSAGE_CHILDREN, EINVAL);
      rusage usage{};
      if (who != RUSAGE_CHILDREN) {
        usage.ru_utime = to_timeval(read_clock(
            thread, who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID));
      }
      memory.store(call.args[1], usage);
    }
  }
  return 0;
}

/// The clock is read at the end of the step, so that what follows starts at the time that it shows.
void look_at_clock(Scheduler& scheduler, Thread& thread, std::function<void()> read) {
  scheduler.idle(thread, site_of(thread), IdlePace::Look::clock, {.what = "watches a clock"},
                 std::move(read));
}

bool serve_counter(Scheduler& scheduler, Thread& thread, const siginfo_t& info) {
  if (info.si_code != SI_KERNEL) return false;
  const Instruction instruction(thread.memory(), thread.tracee.registers().rip);
  const bool tells_core = instruction.is_rdtscp();
  if (!tells_core && !instruction.is_rdtsc()) return false;
  look_at_clock(scheduler, thread, [&thread, tells_core] {
    user_regs_struct& registers = thread.tracee.change_registers();
    registers.rax = static_cast<std::uint32_t>(counter_at(now()));
    registers.rdx = counter_at(now()) >> 32;
    if (tells_core) registers.rcx = 0;
    registers.rip += tells_core ? 3 : 2;
  });
  return true;
}

void serve_sleep(Scheduler& scheduler, Thread& thread) {
  const Call& call = thread.call;
  const bool names_clock = call.number == SYS_clock_nanosleep;
  const Clock clock(names_clock ? call.integer(0) : CLOCK_MONOTONIC);
  const bool is_absolute = names_clock && (call.args[1] & TIMER_ABSTIME) != 0;
  const auto asked = thread.memory().load<timespec>(call.args[names_clock ? 2 : 0]);
  const Time end =
      is_absolute ? clock.instant(asked) : after(thread.call_began, duration_of(asked));
  if (now() >= end) {
    thread.tracee.answer(0);
    if (now() == thread.call_began)
      scheduler.idle(thread, site_of(thread), IdlePace::Look::poll, {.what = "yields"});
    return;
  }
  const std::uint64_t left_address = is_absolute ? 0 : call.args[names_clock ? 3 : 1];
  scheduler.block(thread, {.kind = Wait::Kind::sleep,
                           .what = "sleeps",
                           .deadline = end,
                           .on_signal = [&thread, left_address, end] {
                             thread.memory().store_if_wanted(left_address,
                                                             to_timespec(end - now()));
                           }});
}

void serve_sysinfo(Thread& thread) {
  if (thread.tracee.run(thread.call) != 0) return;
  const auto real = thread.memory().load<struct sysinfo>(thread.call.args[0]);
  const struct sysinfo steady{.uptime = Clock(CLOCK_BOOTTIME).read(now()).tv_sec,
                              .totalram = real.totalram,
                              .freeram = real.totalram,
                              .procs = 1,
                              .mem_unit = real.mem_unit};
  thread.memory().store(thread.call.args[0], steady);
}

}  // namespace

Time simulated_cpu_time(const Process& process) {
  Time sum = process.cpu_of_ended_threads;
  for (const Thread* thread : process.threads) sum += thread->cpu_time();
  return sum;
}

void serve_clocks(Supervisor& supervisor) {
  Scheduler& scheduler = supervisor.scheduler();
  supervisor.on({SYS_clock_gettime, SYS_gettimeofday, SYS_time, SYS_times, SYS_getrusage},
                [&scheduler](Thread& thread) {
                  look_at_clock(scheduler, thread, [&thread] {
                    try {
                      thread.tracee.answer(tell_time(thread));
                    } catch (const CallError& error) {
                      thread.tracee.answer(-error.number);
                    }
                  });
                });
  supervisor.on({SYS_clock_getres}, [](Thread& thread) {
    read_clock(thread, thread.call.integer(0));
    thread.memory().store_if_wanted(thread.call.args[1], timespec{0, 1});
    thread.tracee.answer(0);
  });
  supervisor.on({SYS_nanosleep, SYS_clock_nanosleep},
                [&scheduler](Thread& thread) { serve_sleep(scheduler, thread); });
  supervisor.on({SYS_sched_yield}, [&scheduler](Thread& thread) {
    thread.tracee.answer(0);
    scheduler.idle(thread, site_of(thread), IdlePace::Look::poll, {.what = "yields"});
  });
  supervisor.on({SYS_sysinfo}, serve_sysinfo);
  supervisor.listen({.fault = [&scheduler](Thread& thread, const siginfo_t& info) {
    return serve_counter(scheduler, thread, info);
  }});
}

}  // namespace pvrdma::exec
