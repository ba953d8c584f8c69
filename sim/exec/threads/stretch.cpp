#include "sim/exec/threads/stretch.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "sim/exec/time/clock.h"

namespace pvrdma::exec {
namespace {

constexpr Patience kLeastPatience{50};
constexpr Patience kUsualPatience{1000};
constexpr Patience kMostPatience = std::chrono::milliseconds(500);
/// Single steps are slow, so a long loop is looked for only in a long stretch.
constexpr std::size_t kShortSearch = 64;
constexpr std::size_t kLongSearch = 2000;
constexpr Patience kPatienceForLongSearch = std::chrono::milliseconds(250);
/// After this much CPU time, a loop that only counts is taken to wait for something.
constexpr Time kLongestDelayLoop = kSecond;

/// Only one thread runs at a time, so its process's clock is its own.
Time cpu_time_of(const Process& process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process.id, &clock) == 0) clock_gettime(clock, &used);
  return duration_of(used);
}

/// A step would make the call again, and so wait for as long as it does.
bool was_in_a_call(Tracee& tracee) {
  const auto result = static_cast<long>(tracee.registers().rax);
  return static_cast<long>(tracee.registers().orig_rax) >= 0 && result <= -512 && result >= -516;
}

}  // namespace

Stretch StretchRunner::run(Thread& thread) {
  if (thread.loop && !thread.loop->counts && thread.signal == 0) {
    Probe turn = run_turn(thread.tracee, *thread.loop);
    if (turn.loop) return {.loop = std::move(turn.loop), .never_left = true};
    thread.left_loop = true;
    thread.loop.reset();
    if (turn.stop) return {.stop = turn.stop};
  }
  Stretch stretch = run_freely(thread);
  if (const std::optional<Loop> before = std::exchange(thread.loop, std::nullopt)) {
    stretch.never_left = stretch.loop && stretch.loop->address == before->address;
    thread.left_loop = !stretch.never_left;
  }
  if (stretch.loop) thread.patience = std::max(thread.patience / 2, kLeastPatience);
  return stretch;
}

Stretch StretchRunner::run_freely(Thread& thread) {
  Tracee& tracee = thread.tracee;
  std::optional<Time> started;
  if (measures_) started = cpu_time_of(thread.process);
  const auto used = [&] { return std::max(cpu_time_of(thread.process), *started) - *started; };
  Time before_loop = 0;
  for (Patience patience = thread.patience;; patience = std::min(2 * patience, kMostPatience)) {
    tracee.resume(std::exchange(thread.signal, 0));
    std::optional<Stop> stop = tracee.wait_for(patience);
    if (!stop) stop = tracee.interrupt();
    if (stop->kind != Stop::Kind::paused)
      return {.stop = stop, .computed = measures_ ? net_of_stop(used()) : 0};
    if (was_in_a_call(tracee)) continue;

    if (!started) started = cpu_time_of(thread.process);
    const Time so_far = used();
    Probe probe = find_loop(tracee, patience < kPatienceForLongSearch ? kShortSearch : kLongSearch);
    if (probe.stop) return {.stop = probe.stop, .computed = net_of_stop(so_far)};
    if (probe.loop && (!probe.loop->counts || so_far >= kLongestDelayLoop ||
                       thread.process.counting_spins.contains(probe.loop->address))) {
      return {.loop = std::move(probe.loop), .computed = measures_ ? before_loop : 0};
    }
    if (so_far >= cpu_limit_) return {};
    // The search is not the program's time.
    started = cpu_time_of(thread.process) - so_far;
    if (!probe.loop) before_loop = so_far;
    thread.patience = std::min(2 * thread.patience, kUsualPatience);
  }
}

Time StretchRunner::net_of_stop(Time measured) {
  if (!measures_) return 0;
  constexpr Time kNoiseFactor = 10;
  if (measured != 0) cheapest_stop_ = std::min(cheapest_stop_, measured);
  return measured / kNoiseFactor >= cheapest_stop_ ? measured - cheapest_stop_ : 0;
}

std::optional<Stop> leave_function(Tracee& tracee) {
  constexpr int kMostSteps = 400;
  const std::uint64_t frame = tracee.registers().rsp;
  for (int steps = 0; steps < kMostSteps && tracee.registers().rsp <= frame; ++steps) {
    if (const std::optional<Stop> stop = tracee.step()) return stop;
  }
  return std::nullopt;
}

}  // namespace pvrdma::exec
