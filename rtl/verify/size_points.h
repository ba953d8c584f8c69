#pragma once

#include <array>
#include <cstdint>

#include "rtl/cosim/scoreboard.h"
#include "rtl/verify/cover_points.h"

namespace pvrdma::cosim {

/// The cover points that are crossed with size: each table, FIFO, ring and counter of a build must
/// have been past every power of two, and at its limit.
class SizePoints {
 public:
  explicit SizePoints(const RtlBuild& build) : build_(build) {}

  /// Called after the scoreboard has observed an edge.
  void observe(const Pins& pins, const Scoreboard& scoreboard);
  /// Adds every point, hit or not.
  void add_to(CoverPoints::Counts& counts) const;

 private:
  void observe_cq(const Beat& beat, const Pins& pins, const CqUnit::Cq& cq);

  const RtlBuild& build_;
  // A bit for each size of ring.
  std::uint32_t full_ = 0;
  std::uint32_t room_ = 0;
  std::uint32_t wrapped_ = 0;
  std::uint32_t overflowed_ = 0;
  /// For each kind of object, a bit for each width of the handles that have had traffic.
  std::array<std::uint64_t, 3> handle_widths_{};
  std::array<bool, 3> last_handle_{};
  std::uint64_t most_waiting_ = 0;
  std::uint64_t most_timers_ = 0;
  std::uint64_t most_delayed_ = 0;
  std::uint64_t highest_generation_ = 0;
};

}  // namespace pvrdma::cosim
