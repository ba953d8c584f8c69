#pragma once

#include <cstdint>
#include <optional>

#include "rtl/cosim/rtl.h"
#include "rtl/cosim/scoreboard.h"
#include "rtl/verify/cover_points.h"
#include "rtl/verify/remarks.h"

namespace pvrdma::cosim {

struct Coverage {
  CoverageCounts code;
  CoverPoints::Counts points;
};

struct BenchOptions {
  Timing timing;
  Coverage* coverage = nullptr;
  waves::WaveWriter* waves = nullptr;  ///< Not yet started.
  std::uint64_t untraced_edges = 0;    ///< Before the waves begin.
  std::uint64_t traced_cq = 0;
  /// The RTL must be idle whenever it only waits, and take completions at full rate. Otherwise
  /// idle_o may be low for any reason.
  bool prompt_idle = false;
};

struct SeedResult {
  std::uint64_t edges = 0;
  std::optional<Mismatch> mismatch;
  Remarks remarks;
};

inline constexpr Time kBenchPeriod = 2 * kNanosecond;

/// Drives the seed's traffic into a new instance of the RTL, lets it drain, and checks every edge.
SeedResult run_seed(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options);

}  // namespace pvrdma::cosim
