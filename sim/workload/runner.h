#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "model/core/monitor.h"
#include "sim/measure/series_recorder.h"
#include "sim/workload/measurement.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {

/// Runs the kernel until the measurements finish, fail, stall or are interrupted.
class Runner : private Observer {
 public:
  Runner(Monitor& monitor, const Hooks& hooks);
  ~Runner() override;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// `explain` adds the devices' side to the report of a stall.
  void watch_for_stalls(Time limit, std::function<std::string()> explain);
  void set_position(std::size_t result, std::size_t results);

  /// The measurements must have begun. Returns false if the run has failed.
  bool run(std::span<Measurement* const> measurements, SeriesRecorder* series = nullptr);
  void measurement_finished();
  /// For a workload with a loop of its own: runs from the activity at `next` for a short while.
  void run_quantum(Time next, Time deadline, SeriesRecorder* series, bool may_run_ahead) const;
  /// Ends that while early.
  static void pause();
  /// Between the steps of a set-up: calls the progress hook when due. False if it says to stop.
  bool report_setup();
  /// An error completion fails the run, but lets it go on to count the flushes and other flows.
  void fail(std::string kind, std::string message);

  const Hooks& hooks() const { return hooks_; }
  std::uint64_t activations() const { return activations_; }

 private:
  void on_failure(const Failure& failure) override;
  void halt();
  void advance(std::span<Measurement* const> measurements, SeriesRecorder* series);
  bool report_is_due() const;
  bool report(double fraction);

  Monitor& monitor_;
  const Hooks& hooks_;
  Time stall_limit_ = kSecond;
  std::function<std::string()> explain_;
  Progress progress_;
  std::size_t running_ = 0;
  bool halted_ = false;
  std::uint64_t activations_ = 0;
  std::uint64_t reported_at_ring_ = 0;
};

inline constexpr const char* kCompletionError = "completion_error";

}  // namespace pvrdma::sim
