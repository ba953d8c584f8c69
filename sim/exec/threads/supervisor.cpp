#include "sim/exec/threads/supervisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "model/core/quantity.h"
#include "sim/exec/trace/filter.h"
#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

constexpr std::uint64_t kStopsPerCheck = 256;
/// Calls are free, so a thread that makes them without end would stop time for all the others.
constexpr std::uint64_t kMostStopsAtOneInstant = 200'000;
constexpr Time kCostOfFurtherStops = 100 * kMicrosecond;
constexpr std::size_t kMostWarnings = 50;
constexpr std::size_t kMostThreadsDescribed = 200;

bool goes_on(const Thread& thread) {
  return !thread.has_ended && !thread.wait && thread.alarm.due() == kNever;
}

}  // namespace

Supervisor::Supervisor(Options options) : options_(std::move(options)) {
  scheduler_.serve = [this](Thread& thread) { serve(thread); };
}

void Supervisor::on(std::initializer_list<long> calls, const Handler& handler) {
  for (const long call : calls) handlers_[call] = handler;
}

Thread& Supervisor::adopt(pid_t process, std::uint32_t node, std::string held_for) {
  Thread& thread = table_.add(process, node);
  thread.tracee.interrupt();
  scheduler_.hold(thread, std::move(held_for));
  return thread;
}

void Supervisor::start(Thread& adopted) { scheduler_.release(adopted); }

void Supervisor::on_due(Thread& thread) {
  if (halted_) return;
  const auto fail = [this](const RunFailure& failure) {
    halt();
    for (const Listener& listener : listeners_) {
      if (listener.failed) listener.failed(failure);
    }
  };
  try {
    table_.collect(thread);
    try {
      scheduler_.end_wait(thread);
      if (const std::function<void()> next = std::exchange(thread.next, {})) next();
      while (goes_on(thread) && !halted_) run(thread);
    } catch (const TraceeEnded& ended) {
      end_process(thread.process, thread.tracee.id(), ended.status);
    }
    scheduler_.files().check();
  } catch (const RunFailure& failure) {
    fail(failure);
  } catch (const std::exception& error) {
    fail({"error", error.what()});
  }
}

void Supervisor::run(Thread& thread) {
  if (++stops_ % kStopsPerCheck == 0) check();
  if (std::exchange(thread.in_provider, false) && hand_over_lock(thread)) return;
  // A loop that counts is taken for a spin at once, until it has gone on with nothing to see.
  const bool was_disturbed = std::exchange(thread.was_disturbed, false);
  if (thread.loop && thread.loop->counts) {
    std::set<std::uint64_t>& known = thread.process.counting_spins;
    was_disturbed ? void(known.insert(thread.loop->address))
                  : void(known.erase(thread.loop->address));
  }
  Stretch stretch = stretches_.run(thread);
  // A call that was left to Linux has run by now.
  scheduler_.files().check();

  if (stretch.stop) {
    const Stop stop = *stretch.stop;
    const bool is_served = stop.kind == Stop::Kind::call || stop.kind == Stop::Kind::signal;
    if (!is_served) return on_stop(thread, stop);
    return arrive(thread, stretch.computed, [this, &thread, stop] { on_stop(thread, stop); });
  }
  if (!stretch.loop) {
    throw RunFailure{
        "hang",
        fmt::format("{} computed for {} of CPU time at {} and made no call (--compute-limit)",
                    name_of(thread), format_quantity(options_.compute_limit, Unit::time),
                    place_of(thread.tracee.id(), thread.tracee.registers().rip))};
  }
  if (stretch.loop->counts) {
    warn(
        fmt::format("{} counts in a loop at {}, which was taken to wait for memory to change; "
                    "the run may not repeat",
                    thread.process.program, place_of(thread.tracee.id(), stretch.loop->address)));
  }
  // If it is charged first, memory may change meanwhile, so it must take another turn.
  thread.loop = stretch.loop;
  const Time found = now();
  arrive(thread, stretch.computed, [this, &thread, found, never_left = stretch.never_left] {
    now() == found ? scheduler_.spin(thread, *thread.loop, never_left) : scheduler_.stir(thread);
  });
}

void Supervisor::arrive(Thread& thread, Time computed, std::function<void()> then) {
  Time at = now();
  for (const Listener& listener : listeners_) {
    if (listener.charge) at = std::max(at, listener.charge(thread));
  }
  thread.left_loop = false;
  at += static_cast<Time>(
      std::min(options_.cpu_scale * static_cast<double>(computed), double{kEndOfTime}));
  if (std::exchange(thread.instant, now()) != now()) thread.stops_at_instant = 0;
  if (++thread.stops_at_instant > kMostStopsAtOneInstant) {
    thread.instant = at += kCostOfFurtherStops;
    warn(fmt::format("{} made {} calls with no pause, so each further one was charged {}",
                     thread.process.program, kMostStopsAtOneInstant,
                     format_quantity(kCostOfFurtherStops, Unit::time)));
  }
  at == now() ? then() : Scheduler::delay(thread, at, std::move(then));
}

void Supervisor::on_stop(Thread& thread, const Stop& stop) {
  switch (stop.kind) {
    case Stop::Kind::call:
      thread.call = thread.tracee.call();
      thread.call_began = now();
      thread.call_progress = 0;
      return serve(thread);
    case Stop::Kind::signal: return on_signal(thread, stop.value);
    case Stop::Kind::cloned:
    case Stop::Kind::vforked: return on_clone(thread, stop);
    case Stop::Kind::executed: return on_exec(thread);
    case Stop::Kind::ended: return end_process(thread.process, thread.tracee.id(), stop.value);
    case Stop::Kind::returned:
    case Stop::Kind::paused: break;
  }
}

void Supervisor::serve(Thread& thread) {
  try {
    const auto handler = handlers_.find(thread.call.number);
    if (handler == handlers_.end()) refuse(thread, name_of_call(thread.call.number), ENOSYS);
    handler->second(thread);
  } catch (const CallError& error) {
    thread.tracee.answer(-error.number);
  }
}

void Supervisor::on_signal(Thread& thread, int signal) {
  if (signal == SIGSEGV) {
    const siginfo_t info = thread.tracee.signal_info();
    for (const Listener& listener : listeners_) {
      if (listener.fault && listener.fault(thread, info)) return;
    }
  }
  constexpr std::uint64_t kStopping =
      signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
  constexpr std::uint64_t kFaults =
      signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE);
  if ((signal_bit(signal) & kStopping & ~status_of(thread.tracee.id()).caught) != 0) {
    return warn(fmt::format("SIG{} to {} was dropped, since a program cannot be stopped",
                            sigabbrev_np(signal), thread.process.program));
  }
  // A handler may raise the signal again, far from where it first came.
  if ((signal_bit(signal) & kFaults) != 0 && thread.tracee.signal_info().si_code > 0)
    thread.process.last_fault = place_of(thread.tracee.id(), thread.tracee.registers().rip);
  thread.signal = signal;
}

/// The provider rings with a lock held, which a thread that polls would take again at once.
bool Supervisor::hand_over_lock(Thread& thread) {
  const auto waits_for_lock = [&thread](const Thread* other) {
    return other != &thread && other->loop && other->loop->pauses;
  };
  if (std::ranges::none_of(thread.process.threads, waits_for_lock)) return false;
  if (const std::optional<Stop> stop = leave_function(thread.tracee)) {
    arrive(thread, 0, [this, &thread, stop] { on_stop(thread, *stop); });
  } else {
    scheduler_.stir(thread, false);
    Scheduler::delay(thread, now() + 1);
  }
  return true;
}

void Supervisor::check() {
  for (const Listener& listener : listeners_) {
    if (listener.check) listener.check();
  }
}

void Supervisor::refuse(const Thread& thread, const std::string& what, int error) {
  warn(fmt::format("{} of {} was refused with {}, since it would break simulated time", what,
                   thread.process.program, strerrorname_np(error)));
  throw CallError{error};
}

void Supervisor::warn(const std::string& warning) {
  if (warnings_.size() > kMostWarnings || std::ranges::count(warnings_, warning) != 0) return;
  warnings_.push_back(warnings_.size() < kMostWarnings ? warning : "there were more warnings");
}

std::string Supervisor::describe_waits() const {
  std::string text;
  std::size_t threads = 0;
  for (const Process* process : table_.processes()) {
    for (const Thread* thread : process->threads) {
      if (++threads > kMostThreadsDescribed) continue;
      text +=
          fmt::format("\n  {} {}", name_of(*thread), thread->wait ? thread->wait->what : "runs");
      if (thread->wait && thread->wait->kind == Wait::Kind::memory)
        text += " at " + place_of(thread->tracee.id(), thread->loop->address);
    }
  }
  if (threads > kMostThreadsDescribed)
    text += fmt::format("\n  and {} more threads", threads - kMostThreadsDescribed);
  return text;
}

}  // namespace pvrdma::exec
