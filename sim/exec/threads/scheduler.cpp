#include "sim/exec/threads/scheduler.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "sim/exec/time/clock.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

/// Those that do nothing unless they are caught. The supervisor drops the ones that would stop.
constexpr std::uint64_t kHarmlessSignals =
    signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
    signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

}  // namespace

void Scheduler::begin_wait(Thread& thread, Wait wait, std::function<void()> then) {
  for (Wait::File& file : wait.files) {
    thread.watched.emplace_back(files_, std::move(file.copy), file.events, [this, &thread] {
      thread.wait->spins() ? disturb(thread, now()) : wake(thread);
    });
  }
  if (wait.spins()) spinners_[thread.process.node].push_back(&thread);
  if (wait.deadline != kNever) thread.alarm.ring_by(wait.deadline);
  thread.wait = std::move(wait);
  thread.waits_since = now();
  thread.next = std::move(then);
}

void Scheduler::end_wait(Thread& thread) {
  if (!thread.wait) return;
  if (thread.wait->spins()) {
    std::erase(spinners_[thread.process.node], &thread);
  } else {
    thread.blocked_for += now() - thread.waits_since;
  }
  thread.watched.clear();
  thread.wait.reset();
}

void Scheduler::block(Thread& thread, Wait wait) {
  if (has_signal(thread, wait)) return interrupt(thread, wait);
  headway_.note_try();
  if (wait.kind == Wait::Kind::sleep) headway_.note_sleep(now(), wait.deadline);
  thread.pace.reset();
  stir(thread);
  begin_wait(thread, std::move(wait), [this, &thread] { serve(thread); });
}

void Scheduler::retry(Thread& thread, std::string what) {
  const Time step = std::max(kMicrosecond, (now() - thread.call_began) / 64);
  block(thread, {.what = std::move(what), .deadline = after(now(), step), .restarts = true});
}

void Scheduler::hold(Thread& thread, std::string what) {
  stir(thread);
  begin_wait(thread, {.kind = Wait::Kind::held, .what = std::move(what)}, {});
}

void Scheduler::delay(Thread& thread, Time until, std::function<void()> then) {
  thread.next = std::move(then);
  thread.alarm.ring_by(until);
}

void Scheduler::idle(Thread& thread, std::uint64_t site, IdlePace::Look look, Wait wait,
                     std::function<void()> then) {
  const IdlePace::Step step = thread.pace.visit(site, look, now());
  if (step.is_new_site) stir(thread);
  if (step.length == 0) return then ? then() : void();
  headway_.note_try();
  wait.kind = Wait::Kind::polling;
  wait.deadline = now() + step.length;
  begin_wait(thread, std::move(wait), std::move(then));
}

void Scheduler::spin(Thread& thread, Loop loop, bool never_left) {
  // Two threads that take turns at a lock are no news to each other.
  const bool is_news = std::exchange(thread.last_loop, loop.address) != loop.address;
  if (!never_left) stir(thread, is_news || !loop.pauses);
  Wait wait{.kind = Wait::Kind::memory, .what = loop.counts ? "counts in a loop" : "spins"};
  if (loop.counts) {
    // It may be a delay that ends by itself, so it loses little time at first.
    constexpr Time kFirstRest = 100 * kMicrosecond;
    constexpr Time kGrowth = 16;
    const Time rested = never_left ? std::min(now() - thread.waits_since, kEndOfTime / kGrowth) : 0;
    wait.deadline = after(now(), std::max(kFirstRest, kGrowth * rested));
    headway_.note_costly_try();
  }
  thread.loop = std::move(loop);
  begin_wait(thread, std::move(wait), {});
}

void Scheduler::note_work(Thread& thread) {
  headway_.note_progress(now());
  thread.pace.reset();
  thread.last_loop = 0;
  stir(thread);
}

void Scheduler::wake(Thread& thread) {
  end_wait(thread);
  thread.alarm.ring_by(now() + wakeups_[thread.process.node]);
}

void Scheduler::release(Thread& thread, std::function<void()> then) {
  end_wait(thread);
  delay(thread, now(), std::move(then));
}

void Scheduler::disturb(Thread& thread, Time at) {
  thread.pace.disturb(at);
  if (!thread.wait || !thread.wait->spins()) return;
  thread.was_disturbed = true;
  end_wait(thread);
  thread.alarm.cancel();
  thread.alarm.ring_by(at);
}

void Scheduler::stir(const Thread& thread, bool pollers_too) {
  const std::vector<Thread*>& spinners = spinners_[thread.process.node];
  for (std::size_t i = spinners.size(); i-- > 0;) {
    Thread& other = *spinners[i];
    if (&other != &thread && (pollers_too || other.wait->kind == Wait::Kind::memory))
      disturb(other, now());
  }
}

void Scheduler::forget(Thread& thread) {
  end_wait(thread);
  stir(thread);
}

void Scheduler::note_signal(Process& process) {
  for (Thread* thread : process.threads) {
    thread->may_have_signals = true;
    if (!thread->wait || thread->wait->kind == Wait::Kind::held) continue;
    if (!has_signal(*thread, *thread->wait)) continue;
    thread->wait->spins() ? disturb(*thread, now()) : wake(*thread);
  }
}

bool Scheduler::has_signal(Thread& thread, const Wait& wait) {
  if (!thread.may_have_signals) return false;
  const ThreadStatus status = status_of(thread.tracee.id());
  thread.may_have_signals = status.pending != 0;
  std::uint64_t blocked = status.blocked;
  if (wait.mask_address != 0) thread.memory().read_some(wait.mask_address, bytes_in(blocked));
  const std::uint64_t felt = ~(blocked | status.ignored | (kHarmlessSignals & ~status.caught));
  return (status.pending & (felt | wait.awaited_signals)) != 0;
}

void Scheduler::interrupt(Thread& thread, const Wait& wait) {
  if (wait.on_signal) wait.on_signal();
  if (thread.call_progress != 0) {
    thread.tracee.answer(static_cast<long>(thread.call_progress));
  } else if (wait.mask_address != 0) {
    // The handler must run under the call's mask. This returns at once.
    thread.tracee.run({SYS_rt_sigsuspend, {wait.mask_address, sizeof(std::uint64_t)}});
  } else if (wait.restarts) {
    thread.tracee.answer_interrupted();
  } else {
    thread.tracee.answer(-EINTR);
  }
}

}  // namespace pvrdma::exec
