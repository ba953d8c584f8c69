#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/core/fifo.h"
#include "model/slice/cq_unit.h"

namespace pvrdma {

/// The CQ unit's steps between their issue and their outputs. A step is decided when it is issued.
/// One that is to commit while the outputs before it are stalled stops the whole pipeline.
class CqPipeline {
 public:
  CqPipeline(const Moderation& moderation, Cycle latency)
      : latency_(latency), unit_(moderation, decided_) {}

  // Each issues a step at edge `start`.
  /// A fill has no control.
  void control(const std::optional<CqControl>& control, Cycle start);
  void expire(Cycle start);
  void reply(IndexReply reply, Cycle start);
  void complete(SliceCompletion completion, Cycle start);

  /// The first edge, from `cycle`, at which a step can be issued if the outputs are not taken.
  Cycle issue_from(Cycle cycle) const {
    if (cycle == kNoCycle) return kNoCycle;
    const Cycle start = std::max(cycle, free_from_);
    return steps_.size() > 1 && stalled_ && start + 1 >= steps_[1].end ? kNoCycle : start;
  }
  Cycle completions_from() const { return unit_.blocked() ? kNoCycle : completions_from_; }
  /// The edge from which the oldest step's outputs are valid, or kNoCycle.
  Cycle outputs_from() const { return steps_.empty() ? kNoCycle : steps_.front().end; }
  bool stalled() const { return stalled_; }
  /// Must be called at outputs_from(), and then, while stalled, at the first edge that is `ready`.
  void hand_over(Cycle cycle, bool ready, std::vector<Beat>& out);
  void reset();

  const CqUnit& unit() const { return unit_; }

 private:
  struct Step {
    Cycle end = 0;  ///< The edge after its commit.
    std::size_t outputs = 0;
  };

  void issued(Cycle start, bool was_blocked);
  void resume(Cycle cycle);

  Cycle latency_;
  std::vector<Beat> decided_;
  CqUnit unit_;
  Fifo<Step> steps_;
  Fifo<Beat> outputs_;
  bool stalled_ = false;
  Cycle free_from_ = 0;
  Cycle completions_from_ = 0;
  std::optional<std::uint32_t> reply_to_full_;  ///< The CQ, if that is what the latest step is.
};

}  // namespace pvrdma
