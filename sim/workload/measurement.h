#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/core/alarm.h"
#include "sim/measure/tally.h"
#include "sim/measure/window.h"
#include "sim/workload/task.h"

namespace pvrdma::sim {

class Runner;

/// One result's warm-up and measured window, for tests and flows alike.
///
/// The warm-up runs to its end and leaves the system idle. The window then opens as the first
/// measured request is posted and closes as the last ends, so it holds all of their work and none
/// of the warm-up's.
class Measurement {
 public:
  struct Setup {
    Round round;  ///< Of each task.
    std::vector<Task*> tasks;
    std::vector<std::uint32_t> nodes;
    std::vector<const Cpu*> cores;
    /// How long after a round its last writes and doorbells have landed.
    Time settling = 0;
    /// Arrivals come at recorded times, so they cannot wait for the warm-up to end.
    bool is_replay = false;
    /// Other traffic uses its nodes, so the window cannot stay open while the system settles.
    bool shares_nodes = false;
  };

  Measurement(Runner& runner, const Monitor& monitor, Tally& tally, Setup setup);

  /// It then calls Runner::measurement_finished() once.
  void begin();
  /// Empty while only the passing of time holds it up.
  std::string waits_for() const;
  double fraction_done() const;

  /// After the run. A request is `messages` messages, among which the PCIe traffic is shared.
  void report(Result& result, bool with_throughput, std::uint64_t messages = 1);

 private:
  void run_round(const Round& round);
  void on_task_finished();
  void go_on();

  Runner& runner_;
  Tally& tally_;
  Setup setup_;
  Window window_;
  bool warming_up_ = false;
  std::size_t running_ = 0;
  Alarm alarm_{[this] { go_on(); }};
};

/// The first round microsecond that is more than `settling` after `at`. Rounds start there, so
/// that the phase of the slice's clock does not depend on what went before.
constexpr Time settled_after(Time at, Time settling) {
  return ((at + settling) / kMicrosecond + 1) * kMicrosecond;
}

}  // namespace pvrdma::sim
