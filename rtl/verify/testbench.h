#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rtl/cosim/checker.h"
#include "rtl/cosim/clock_gate.h"
#include "rtl/cosim/model_probe.h"
#include "rtl/verify/bench.h"
#include "rtl/verify/cover_points.h"
#include "rtl/verify/protocol_monitor.h"
#include "rtl/verify/size_points.h"

namespace pvrdma::cosim {

/// An instance of the RTL with every checker on its ports. A test sets the inputs and clocks it.
class Testbench {
 public:
  Testbench(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options,
            const Moderation& moderation, std::uint32_t epoch);

  /// Clocks once, and then moves on by up to `stride` cycles if the RTL says that it is idle.
  void edge(Cycle stride);
  /// Nothing is in flight, apart from timers too long to wait for if every cycle must be clocked.
  bool drained() const;
  void fail(const char* stream, const std::string& expected, const std::string& actual);
  bool failed() const { return result_.mismatch.has_value(); }
  SeedResult finish();

  Pins& pins() { return pins_; }
  const Checker& checker() const { return checker_; }
  /// The most edges that correct RTL needs to finish what it has been given.
  Cycle timeout() const { return timeout_; }

 private:
  void check(Cycle next);
  void check_rate();
  bool timer_may_run() const;

  Cycle timeout_;
  Checker checker_;
  ProtocolMonitor monitor_;
  ClockGate gate_;
  std::optional<CoverPoints> points_;
  SizePoints sizes_;
  Coverage* coverage_;
  bool counts_toggles_;
  std::unique_ptr<Rtl> rtl_;
  waves::WaveWriter* waves_;
  std::uint64_t untraced_edges_;
  std::optional<ModelProbe> probe_;
  Pins pins_;
  Cycle quiet_ = 0;  ///< Edges since a port was last valid.
  bool prompt_;
  std::uint32_t streamed_cq_ = 0;
  Cycle streamed_ = 0;  ///< Edges for which its completions have had the slice to themselves.
  SeedResult result_;
};

}  // namespace pvrdma::cosim
