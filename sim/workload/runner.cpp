#include "sim/workload/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <systemc>
#include <utility>

#include "model/core/alarm.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

/// The kernel runs for this long between looks at the stall limit and the progress hook.
constexpr Time kQuantum = 200 * kMicrosecond;
constexpr std::uint64_t kRingsPerReport = 20000;

double least_fraction(std::span<Measurement* const> measurements) {
  double least = 1;
  for (const Measurement* each : measurements) least = std::min(least, each->fraction_done());
  return least;
}

std::string describe_waits(std::span<Measurement* const> measurements) {
  std::string text;
  for (const Measurement* each : measurements) text += each->waits_for();
  return text;
}

}  // namespace

Runner::Runner(Monitor& monitor, const Hooks& hooks) : monitor_(monitor), hooks_(hooks) {
  monitor_.subscribe(*this, 0);
}

Runner::~Runner() { monitor_.unsubscribe(*this); }

void Runner::watch_for_stalls(Time limit, std::function<std::string()> explain) {
  stall_limit_ = limit;
  explain_ = std::move(explain);
}

void Runner::set_position(std::size_t result, std::size_t results) {
  progress_.result = result;
  progress_.results = results;
  progress_.fraction = 0;
}

bool Runner::run(std::span<Measurement* const> measurements, SeriesRecorder* series) {
  const std::uint64_t rings = Alarm::rings();
  running_ = measurements.size();
  monitor_.note_progress(now());
  while (running_ != 0 && !halted_) {
    advance(measurements, series);
    if (running_ != 0 && report_is_due()) report(least_fraction(measurements));
  }
  activations_ += Alarm::rings() - rings;
  return !monitor_.failure();
}

void Runner::advance(std::span<Measurement* const> measurements, SeriesRecorder* series) {
  const Time next = Alarm::next_due();
  Time deadline = monitor_.last_progress() + stall_limit_;
  if (next > deadline) {
    const std::string waits = describe_waits(measurements);
    if (deadline <= end_of_time() && (!waits.empty() || next == kNever)) {
      run_for(deadline - std::min(deadline, now()));
      fail("stall",
           fmt::format("nothing completed or was acknowledged for {} (sim.stall_limit){}{}",
                       format_quantity(stall_limit_, Unit::time), waits,
                       explain_ ? explain_() : ""));
      return;
    }
    deadline = std::min(next, kEndOfTime) + stall_limit_;
  }
  if (next > end_of_time()) {
    fail("end_of_time", "the run needs more than " + describe_end_of_time());
    return;
  }
  run_quantum(next, deadline, series, true);
}

void Runner::pause() {
  Alarm::run_ahead_until(0);
  if (sc_core::sc_get_status() == sc_core::SC_RUNNING) sc_core::sc_pause();
}

void Runner::run_quantum(Time next, Time deadline, SeriesRecorder* series,
                         bool may_run_ahead) const {
  // The kernel stops before the processes of the last instant, hence the extra picosecond.
  Time end = std::min({next + kQuantum, deadline, end_of_time()}) + 1;
  if (series != nullptr) {
    while (series->due() <= next) series->sample();
    end = std::min(end, series->due());
  }
  if (hooks_.run_ahead && may_run_ahead) Alarm::run_ahead_until(end);
  sc_core::sc_start(delay_until(end), sc_core::SC_EXIT_ON_STARVATION);
  Alarm::run_ahead_until(0);
}

bool Runner::report_setup() { return !report_is_due() || report(0); }

bool Runner::report_is_due() const {
  return hooks_.progress && Alarm::rings() >= reported_at_ring_ + kRingsPerReport;
}

bool Runner::report(double fraction) {
  reported_at_ring_ = Alarm::rings();
  progress_.simulated = now();
  progress_.fraction = std::max(progress_.fraction, fraction);
  if (hooks_.progress(progress_)) return true;
  fail("interrupted", "interrupted; these are the results so far");
  return false;
}

void Runner::measurement_finished() {
  if (--running_ == 0) pause();
}

void Runner::fail(std::string kind, std::string message) {
  // The monitor passes on only the first failure, which may have been an error completion.
  if (kind != kCompletionError) halt();
  monitor_.fail({std::move(kind), std::move(message), now()});
}

void Runner::on_failure(const Failure& failure) {
  if (failure.kind != kCompletionError) halt();
}

void Runner::halt() {
  halted_ = true;
  pause();
}

}  // namespace pvrdma::sim
