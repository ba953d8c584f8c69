#include "sim/exec/calls/process_calls.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "sim/exec/calls/files.h"
#include "sim/exec/calls/transfers.h"
#include "sim/exec/time/clock.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

constexpr const char* kOutlivedByThreads = "has ended, while other threads go on";

void serve_clone(Supervisor& supervisor, const Thread& thread) {
  constexpr std::uint64_t kEscapes = CLONE_UNTRACED | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID |
                                     CLONE_NEWUSER | CLONE_NEWIPC | CLONE_NEWUTS;
  if ((thread.call.args[0] & kEscapes) != 0)
    supervisor.refuse(thread, "a clone that is untraced or has new namespaces", EPERM);
}

/// The main thread stays until the others have ended, since only through it are their files
/// reached.
void serve_exit(Supervisor& supervisor, Thread& thread) {
  std::vector<Thread*>& threads = thread.process.threads;
  if (threads.size() == 1) return;
  Thread& main = *threads.front();
  if (&thread == &main) return supervisor.scheduler().hold(thread, kOutlivedByThreads);
  supervisor.end_thread(thread);
  if (threads.size() == 1 && main.wait && main.wait->what == kOutlivedByThreads)
    supervisor.scheduler().release(main);
}

void serve_wait(Scheduler& scheduler, Thread& thread) {
  const Call& call = thread.call;
  const bool is_waitid = call.number == SYS_waitid;
  const std::size_t options = is_waitid ? 3 : 2;
  const long result = thread.tracee.run(call.with(options, call.args[options] | WNOHANG));
  if (result < 0) return;
  const bool has_found =
      is_waitid ? call.args[2] == 0 || thread.memory().load<siginfo_t>(call.args[2]).si_pid != 0
                : result != 0;
  if (has_found) {
    // It would tell the child's real CPU time.
    thread.memory().store_if_wanted(call.args[options + 1], rusage{});
    return scheduler.note_work(thread);
  }
  Wait wait{.kind = Wait::Kind::child, .what = "waits for a child", .restarts = true};
  if ((call.args[options] & WNOHANG) != 0)
    return scheduler.idle(thread, site_of(thread), IdlePace::Look::poll, std::move(wait));
  thread.tracee.reenter();
  scheduler.block(thread, std::move(wait));
}

void serve_kill(Supervisor& supervisor, Thread& thread) {
  const Call& call = thread.call;
  if (thread.tracee.run(call) != 0) return;
  const bool names_thread = call.number == SYS_tgkill || call.number == SYS_rt_tgsigqueueinfo;
  const int signal = call.integer(names_thread ? 2 : 1);
  if (signal == 0) {
    return supervisor.scheduler().idle(thread, site_of(thread), IdlePace::Look::poll,
                                       {.what = "watches a process"});
  }
  if (signal == SIGKILL) supervisor.reap_the_killed();
  const bool names_process =
      call.number != SYS_tkill && call.number != SYS_pidfd_send_signal && call.integer(0) > 0;
  for (Process* process : supervisor.table().processes()) {
    if (!names_process || process->inner_id == call.integer(0))
      supervisor.scheduler().note_signal(*process);
  }
}

void serve_signal_wait(Scheduler& scheduler, Thread& thread) {
  const Call& call = thread.call;
  Wait wait{.what = "waits for a signal"};
  if (call.number == SYS_rt_sigsuspend) {
    thread.memory().load<std::uint64_t>(wait.mask_address = call.args[0]);
  } else if (call.number == SYS_rt_sigtimedwait) {
    wait.awaited_signals = thread.memory().load<std::uint64_t>(call.args[0]);
    if ((status_of(thread.tracee.id()).pending & wait.awaited_signals) != 0) return;
    if (call.args[2] != 0) {
      wait.deadline =
          after(thread.call_began, duration_of(thread.memory().load<timespec>(call.args[2])));
    }
    if (now() >= wait.deadline) {
      thread.tracee.answer(-EAGAIN);
      return scheduler.idle(thread, site_of(thread), IdlePace::Look::poll, std::move(wait));
    }
  }
  scheduler.block(thread, std::move(wait));
}

/// The threads really share one processor, and which one differs from run to run.
void serve_affinity(Thread& thread) {
  const auto count = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  std::vector<std::uint64_t> mask((count + 63) / 64);
  const std::size_t size = mask.size() * sizeof(std::uint64_t);
  fail_unless(static_cast<unsigned>(thread.call.args[1]) >= size, EINVAL);
  for (std::size_t core = 0; core < count; ++core) mask[core / 64] |= std::uint64_t{1} << core % 64;
  thread.memory().store_array(thread.call.args[2], mask);
  thread.tracee.answer(static_cast<long>(size));
}

void serve_prctl(Supervisor& supervisor, const Thread& thread) {
  const int option = thread.call.integer(0);
  if (option == PR_SET_TSC) supervisor.refuse(thread, "PR_SET_TSC", EPERM);
  if (option == PR_SET_SECCOMP) supervisor.refuse(thread, "PR_SET_SECCOMP", EINVAL);
  if (option == PR_SET_DUMPABLE && thread.call.args[1] == 0)
    supervisor.refuse(thread, "PR_SET_DUMPABLE", EPERM);
}

}  // namespace

void serve_processes(Supervisor& supervisor,
                     std::function<std::optional<std::uint32_t>(pid_t)> node_of) {
  Scheduler& scheduler = supervisor.scheduler();
  supervisor.on({SYS_clone}, [&](Thread& thread) { serve_clone(supervisor, thread); });
  supervisor.on({SYS_exit}, [&](Thread& thread) { serve_exit(supervisor, thread); });
  supervisor.on({SYS_wait4, SYS_waitid}, [&](Thread& thread) { serve_wait(scheduler, thread); });
  supervisor.on({SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
                 SYS_pidfd_send_signal},
                [&](Thread& thread) { serve_kill(supervisor, thread); });
  supervisor.on({SYS_pause, SYS_rt_sigsuspend, SYS_rt_sigtimedwait},
                [&](Thread& thread) { serve_signal_wait(scheduler, thread); });
  supervisor.on({SYS_prctl}, [&](Thread& thread) { serve_prctl(supervisor, thread); });
  supervisor.on({SYS_setns}, [node_of = std::move(node_of)](Thread& thread) {
    if (thread.tracee.run(thread.call) != 0) return;
    thread.process.node = node_of(thread.tracee.id()).value_or(thread.process.node);
  });
  supervisor.on({SYS_getrandom}, [&](Thread& thread) {
    const std::uint64_t size = std::min<std::uint64_t>(thread.call.args[1], 1 << 25);
    fill_randomly(supervisor, thread, thread.call.args[0], size);
    thread.tracee.answer(static_cast<long>(size));
  });
  supervisor.on({SYS_sched_getaffinity}, serve_affinity);
  supervisor.on({SYS_getcpu}, [](Thread& thread) {
    for (const std::size_t index : {0, 1})
      thread.memory().store_if_wanted(thread.call.args[index], 0);
    thread.tracee.answer(0);
  });
  // Each thread has a core to itself already.
  supervisor.on({SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam,
                 SYS_sched_setattr, SYS_setpriority},
                [](Thread& thread) { thread.tracee.answer(0); });
  // The C library tries these, and does as well without.
  supervisor.on({SYS_clone3, SYS_rseq}, [](Thread&) { throw CallError{ENOSYS}; });
}

}  // namespace pvrdma::exec
