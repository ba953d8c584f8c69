#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rtl/cosim/rtl.h"
#include "rtl/cosim/scoreboard.h"
#include "rtl/verify/cover_points.h"

namespace pvrdma::cosim {

struct Coverage {
  CoverageCounts code;
  CoverPoints::Counts points;
};

struct BenchOptions {
  Timing timing;
  Coverage* coverage = nullptr;
  waves::WaveWriter* waves = nullptr;  ///< Not yet started.
  std::uint64_t traced_cq = 0;
};

/// What a seed found that the rules allow of a user's RTL.
struct Remarks {
  std::string_view starved_by_arms;  ///< What was, if anything.
  bool no_idle = false;
  bool no_wake = false;
  bool no_commit = false;

  void add(const Remarks& other) {
    if (starved_by_arms.empty()) starved_by_arms = other.starved_by_arms;
    no_idle = no_idle || other.no_idle;
    no_wake = no_wake || other.no_wake;
    no_commit = no_commit || other.no_commit;
  }
  bool operator==(const Remarks&) const = default;
};

struct SeedResult {
  std::uint64_t edges = 0;
  std::optional<Mismatch> mismatch;
  Remarks remarks;
};

inline constexpr Time kBenchPeriod = 2 * kNanosecond;

/// Drives random traffic into a new instance of the RTL, lets it drain, and checks every edge.
SeedResult run_seed(const RtlBuild& build, std::uint64_t seed, const BenchOptions& options);

}  // namespace pvrdma::cosim
