#include "sim/exec/calls/timers.h"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>

#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

/// The id of the timer that alarm() and setitimer() share, which outlives an execve.
constexpr int kRealTimer = -1;

class TimerFile final : public ServedFile {
 public:
  TimerFile(Scheduler& scheduler, Files& files, clockid_t clock_id)
      : clock(clock_id), scheduler_(scheduler), files_(files) {}

  void read(Thread& thread, OpenFile& file, std::uint64_t address, std::size_t size) override {
    fail_unless(size >= sizeof expiries_, EINVAL);
    if (expiries_ == 0) {
      return files_.await(thread, file, POLLIN, {.what = "reads from a timer", .restarts = true},
                          file.blocks());
    }
    thread.memory().store(address, expiries_);
    thread.tracee.answer(sizeof expiries_);
    clear();
  }
  void clear() {
    expiries_ = 0;
    set_readable(false);
  }

  const clockid_t clock;
  IntervalTimer timer{[this] {
    scheduler_.headway().note_try();
    if (expiries_++ == 0) set_readable(true);
  }};

 private:
  Scheduler& scheduler_;
  Files& files_;
  std::uint64_t expiries_ = 0;
};

}  // namespace

void IntervalTimer::set(Time first, Time interval) {
  alarm_.cancel();
  interval_ = interval == kNever ? 0 : interval;
  if (first <= kEndOfTime) alarm_.ring_by(first);
}

itimerspec IntervalTimer::state() const {
  const Time left = alarm_.due() == kNever ? 0 : std::max(alarm_.due() - now(), kMicrosecond);
  return {to_timespec(interval_), to_timespec(left)};
}

Timers::Timers(Supervisor& supervisor, Files& files) : supervisor_(supervisor), files_(files) {
  supervisor.on({SYS_alarm, SYS_setitimer, SYS_getitimer},
                [this](Thread& thread) { serve_itimer(thread); });
  supervisor.on({SYS_timer_create}, [this](Thread& thread) { create(thread); });
  supervisor.on({SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete},
                [this](Thread& thread) { serve_timer(thread); });
  supervisor.on({SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime},
                [this](Thread& thread) { serve_timerfd(thread); });
  supervisor.listen(
      {.executed = [this](Process& process) { drop_from(process, 0); },
       .process_ended = [this](Process& process, int) { drop_from(process, kRealTimer); }});
}

void Timers::drop_from(const Process& process, int first_id) {
  timers_.erase(timers_.lower_bound({process.id, first_id}),
                timers_.upper_bound({process.id, INT_MAX}));
}

IntervalTimer& Timers::real_timer_of(Process& process) {
  const auto send = [this, &process] {
    kill(process.id, SIGALRM);
    supervisor_.scheduler().headway().note_try();
    supervisor_.scheduler().note_signal(process);
  };
  return timers_.try_emplace({process.id, kRealTimer}, CLOCK_REALTIME, send).first->second.timer;
}

void Timers::serve_itimer(Thread& thread) {
  const Call& call = thread.call;
  const bool is_alarm = call.number == SYS_alarm;
  if (!is_alarm && call.integer(0) != ITIMER_REAL) {
    fail_unless(call.integer(0) == ITIMER_VIRTUAL || call.integer(0) == ITIMER_PROF, EINVAL);
    supervisor_.refuse(thread, "a timer of CPU time", EINVAL);
  }
  IntervalTimer& timer = real_timer_of(thread.process);
  const itimerspec left = timer.state();
  if (call.number != SYS_getitimer) {
    itimerval wanted{};
    if (is_alarm) wanted.it_value.tv_sec = static_cast<unsigned>(call.args[0]);
    if (!is_alarm && call.args[1] != 0) wanted = thread.memory().load<itimerval>(call.args[1]);
    const Time wait = duration_of(wanted.it_value);
    const Time first = wait == 0 ? kNever : after(now(), wait);
    timer.set(first, duration_of(wanted.it_interval));
    supervisor_.scheduler().headway().note_sleep(now(), first);
  }
  if (is_alarm)
    return thread.tracee.answer(left.it_value.tv_sec + (left.it_value.tv_nsec != 0 ? 1 : 0));
  thread.memory().store_if_wanted(
      call.args[call.number == SYS_getitimer ? 1 : 2],
      itimerval{to_timeval(left.it_interval), to_timeval(left.it_value)});
  thread.tracee.answer(0);
}

void Timers::create(Thread& thread) {
  const Call& call = thread.call;
  const clockid_t clock = call.integer(0);
  if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
    supervisor_.refuse(thread, "a timer of CPU time", EINVAL);
  static_cast<void>(Clock(clock));
  const int id = ids_++;
  const sigevent event = call.args[1] != 0 ? thread.memory().load<sigevent>(call.args[1])
                                           : sigevent{{.sival_int = id}, SIGALRM, SIGEV_SIGNAL};
  Process& process = thread.process;
  pid_t target = 0;
  if (event.sigev_notify == SIGEV_THREAD_ID) {
    const auto found = std::ranges::find(process.threads, event._sigev_un._tid, &Thread::inner_id);
    fail_unless(found != process.threads.end(), EINVAL);
    target = (*found)->tracee.id();
  }
  fail_unless(
      event.sigev_notify == SIGEV_NONE || (event.sigev_signo > 0 && event.sigev_signo < NSIG),
      EINVAL);
  thread.memory().store(call.args[2], id);
  timers_.try_emplace({process.id, id}, clock, [this, &process, event, target, id] {
    supervisor_.scheduler().headway().note_try();
    if (event.sigev_notify == SIGEV_NONE) return;
    siginfo_t info{.si_signo = event.sigev_signo, .si_code = SI_TIMER};
    info.si_timerid = id;
    info.si_value = event.sigev_value;
    target != 0 ? syscall(SYS_rt_tgsigqueueinfo, process.id, target, info.si_signo, &info)
                : syscall(SYS_rt_sigqueueinfo, process.id, info.si_signo, &info);
    supervisor_.scheduler().note_signal(process);
  });
  thread.tracee.answer(0);
}

void Timers::set(Thread& thread, IntervalTimer& timer, clockid_t clock) {
  const auto wanted = thread.memory().load<itimerspec>(thread.call.args[2]);
  const Time wait = duration_of(wanted.it_value);
  const Time interval = duration_of(wanted.it_interval);
  const Time first = (thread.call.args[1] & TIMER_ABSTIME) != 0
                         ? Clock(clock).instant(wanted.it_value)
                         : after(now(), wait);
  thread.memory().store_if_wanted(thread.call.args[3], timer.state());
  timer.set(wait == 0 ? kNever : first, interval);
}

void Timers::serve_timer(Thread& thread) {
  const auto found = timers_.find({thread.process.id, thread.call.integer(0)});
  fail_unless(found != timers_.end() && found->first.second != kRealTimer, EINVAL);
  auto& [clock, timer] = found->second;
  if (thread.call.number == SYS_timer_settime) set(thread, timer, clock);
  if (thread.call.number == SYS_timer_gettime)
    thread.memory().store(thread.call.args[1], timer.state());
  if (thread.call.number == SYS_timer_delete) timers_.erase(found);
  thread.tracee.answer(0);
}

void Timers::serve_timerfd(Thread& thread) {
  const Call& call = thread.call;
  if (call.number == SYS_timerfd_create) {
    static_cast<void>(Clock(call.integer(0)));
    const auto file = std::make_shared<TimerFile>(supervisor_.scheduler(), files_, call.integer(0));
    return thread.tracee.answer(files_.install(thread, file, call.integer(1)));
  }
  const auto file =
      std::dynamic_pointer_cast<TimerFile>(files_.get(thread, call.integer(0)).served);
  fail_unless(file != nullptr, EINVAL);
  if (call.number == SYS_timerfd_gettime) {
    thread.memory().store(call.args[1], file->timer.state());
  } else {
    set(thread, file->timer, file->clock);
    file->clear();
  }
  thread.tracee.answer(0);
}

}  // namespace pvrdma::exec
