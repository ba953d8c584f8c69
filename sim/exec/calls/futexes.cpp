#include "sim/exec/calls/futexes.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "model/abi/registers.h"
#include "sim/exec/calls/files.h"
#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

bool waits_on_futex(const Thread* thread) {
  return thread->wait && thread->wait->kind == Wait::Kind::futex;
}

void wait_on_futex(Scheduler& scheduler, Thread& thread, const Wait::Futex& futex) {
  const Call& call = thread.call;
  Time deadline = kNever;
  if (call.args[3] != 0) {
    const auto limit = thread.memory().load<timespec>(call.args[3]);
    const Clock clock((call.args[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME
                                                                 : CLOCK_MONOTONIC);
    deadline = (call.integer(1) & FUTEX_CMD_MASK) == FUTEX_WAIT
                   ? after(thread.call_began, duration_of(limit))
                   : clock.instant(limit);
  }
  fail_unless(thread.memory().load<int>(futex.address) == call.integer(2), EAGAIN);
  Wait wait{
      .kind = Wait::Kind::futex,
      .what = fmt::format("waits for a lock, a condition or a thread (futex {:#x})", futex.address),
      .deadline = deadline,
      .futex = futex,
      .restarts = call.args[3] == 0};
  if (now() < deadline) return scheduler.block(thread, std::move(wait));
  thread.tracee.answer(-ETIMEDOUT);
  scheduler.idle(thread, site_of(thread), IdlePace::Look::poll, std::move(wait));
}

/// Another process may have the word at any address. So all that wait at its offset in a page are
/// woken, which callers of futex must expect, and are not counted.
int wake_futex(Supervisor& supervisor, Thread& waker, const Wait::Futex& futex, int most) {
  std::vector<Thread*> waiters;
  for (const Process* process :
       futex.shared ? supervisor.table().processes() : std::vector{&waker.process}) {
    std::ranges::copy_if(process->threads, std::back_inserter(waiters), waits_on_futex);
  }
  std::ranges::stable_sort(waiters, {}, &Thread::waits_since);
  int woken = 0;
  for (Thread* waiter : waiters) {
    const Wait::Futex& awaited = waiter->wait->futex;
    const bool is_own = &waiter->process == &waker.process;
    const bool matches =
        is_own ? awaited.address == futex.address && woken < std::max(most, 1)
               : awaited.shared && (awaited.address - futex.address) % abi::kPageSize == 0;
    if (!matches || (awaited.bitset & futex.bitset) == 0) continue;
    if (is_own) ++woken;
    waiter->tracee.answer(0);
    waiter->next = {};
    supervisor.scheduler().wake(*waiter);
  }
  return woken;
}

void serve_futex(Supervisor& supervisor, Thread& thread) {
  const Call& call = thread.call;
  const int operation = call.integer(1) & FUTEX_CMD_MASK;
  const bool has_bitset = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
  const Wait::Futex futex{call.args[0], has_bitset ? static_cast<std::uint32_t>(call.args[5]) : ~0U,
                          (call.args[1] & FUTEX_PRIVATE_FLAG) == 0};
  fail_unless(futex.address % sizeof(int) == 0 && futex.bitset != 0, EINVAL);
  switch (operation) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET: return wait_on_futex(supervisor.scheduler(), thread, futex);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
      return thread.tracee.answer(wake_futex(supervisor, thread, futex, call.integer(2)));
    case FUTEX_CMP_REQUEUE:
      fail_unless(thread.memory().load<int>(futex.address) == call.integer(5), EAGAIN);
      [[fallthrough]];
    case FUTEX_REQUEUE: return thread.tracee.answer(wake_futex(supervisor, thread, futex, INT_MAX));
    default: supervisor.refuse(thread, fmt::format("futex operation {}", operation), ENOSYS);
  }
}

}  // namespace

void serve_futexes(Supervisor& supervisor) {
  supervisor.on({SYS_futex}, [&supervisor](Thread& thread) { serve_futex(supervisor, thread); });
  // Linux changes the words on which a thread's joiner and the heirs of its robust locks wait.
  supervisor.listen({.thread_ended = [&supervisor](Thread&) {
    for (const Process* process : supervisor.table().processes()) {
      for (Thread* other : process->threads) {
        if (!waits_on_futex(other) || !other->wait->futex.shared) continue;
        int word = other->call.integer(2);
        other->memory().read_some(other->wait->futex.address, bytes_in(word));
        if (word != other->call.integer(2)) supervisor.scheduler().wake(*other);
      }
    }
  }});
}

}  // namespace pvrdma::exec
