#pragma once

#include <csignal>
#include <functional>
#include <map>
#include <utility>

#include "sim/exec/calls/files.h"

namespace pvrdma::exec {

/// Calls a function once, or at even steps.
class IntervalTimer {
 public:
  explicit IntervalTimer(std::function<void()> on_expiry) : on_expiry_(std::move(on_expiry)) {}

  /// kNever stops it.
  void set(Time first, Time interval);
  /// What is left, as the system calls give it.
  itimerspec state() const;

 private:
  std::function<void()> on_expiry_;
  Time interval_ = 0;
  Alarm alarm_{[this] {
    if (interval_ != 0) set(now() + interval_, interval_);
    on_expiry_();
  }};
};

/// alarm, setitimer, POSIX timers and timerfd, in simulated time.
class Timers {
 public:
  Timers(Supervisor& supervisor, Files& files);

 private:
  struct SignalTimer {
    SignalTimer(clockid_t clock_id, std::function<void()> send)
        : clock(clock_id), timer(std::move(send)) {}
    clockid_t clock;
    IntervalTimer timer;
  };
  /// The process and the timer's id.
  using Key = std::pair<pid_t, int>;

  IntervalTimer& real_timer_of(Process& process);
  void serve_itimer(Thread& thread);
  void create(Thread& thread);
  void serve_timer(Thread& thread);
  void serve_timerfd(Thread& thread);
  /// Both kinds of `settime`, which have the same arguments.
  void set(Thread& thread, IntervalTimer& timer, clockid_t clock);
  void drop_from(const Process& process, int first_id);

  Supervisor& supervisor_;
  Files& files_;
  std::map<Key, SignalTimer> timers_;
  int ids_ = 0;
};

}  // namespace pvrdma::exec
