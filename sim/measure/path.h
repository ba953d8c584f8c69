#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/core/operation.h"
#include "model/core/time.h"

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
  void reach(Stage stage, Time at, Time wait = 0);

  const Origin& origin() const { return origin_; }
  Time end() const { return end_; }
  Time latency() const { return end_ - origin_.start; }
  const std::array<Spent, kStages>& stages() const { return stages_; }
  const std::vector<Interval>& steps() const { return steps_; }

 private:
  Spent& spent(Stage stage) { return stages_[static_cast<std::size_t>(stage)]; }
  void write_off_attempt();

  Origin origin_;
  Time end_ = 0;
  std::array<Spent, kStages> stages_{};
  std::vector<Interval> steps_;
};

}  // namespace pvrdma::sim
