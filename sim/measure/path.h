#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "model/core/observer.h"

namespace pvrdma::sim {

inline constexpr std::size_t kStages = kStageNames.size();

/// The critical path of one operation. Each milestone claims the time since the latest before it,
/// so the stages add up to the latency whatever is reported.
class Path {
 public:
  struct Origin {
    Time start = 0;
    std::uint32_t node = 0;
    std::uint32_t bytes = 0;
    Branch branch = Branch::completion;  ///< The one that is followed after the trunk.
    bool keep_steps = false;
  };
  struct Interval {
    Stage stage = Stage::post;
    std::uint32_t node = 0;
    Time start = 0;
    Time end = 0;
    Time wait = 0;
  };
  struct Spent {
    Time time = 0;
    Time wait = 0;
  };

  void begin(const Origin& origin);
  /// Ignored unless it is later than the latest.
  void reach(const Milestone& milestone);
  /// Takes back what lies after `at`. A needless second copy of a packet reports its arrival ahead
  /// of time, and the operation may end before that.
  void end_by(Time at);
  /// Goes on through an operation that began when this one ended.
  void append(const Path& next);

  const Origin& origin() const { return origin_; }
  Time end() const { return end_; }
  Time latency() const { return end_ - origin_.start; }
  const std::vector<Interval>& steps() const { return steps_; }
  /// Calls `visit(stage, node, spent)` for each stage at each node that took time.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (std::uint64_t left = used_; left != 0; left &= left - 1) {
      const int slot = std::countr_zero(left);
      if (spent_[slot].time == 0) continue;
      visit(static_cast<Stage>(slot / 2), slot % 2 == 0 ? origin_.node : peer_, spent_[slot]);
    }
  }

 private:
  static_assert(2 * kStages <= 64);

  Spent& spent(Stage stage, bool at_peer);
  void write_off_attempt();

  Origin origin_;
  Time end_ = 0;
  std::uint32_t peer_ = 0;
  std::uint64_t used_ = 0;  ///< A bit for each slot that holds a value; the others are stale.
  std::array<Spent, 2 * kStages> spent_{};  ///< Each stage at the origin, then at the peer.
  std::vector<Interval> steps_;
};

}  // namespace pvrdma::sim
