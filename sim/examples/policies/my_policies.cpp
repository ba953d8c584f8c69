// Two policies of a user's own. docs/load.md says how to run them.

#include <cstdint>
#include <memory>
#include <queue>
#include <tuple>
#include <vector>

#include "model/core/policies.h"

namespace {

/// Evicts the entry that was used last. In a cycle through N pages that is the one needed latest,
/// so a cache of C keeps hitting about C times in N, where LRU never hits.
class MostRecentlyUsed : public pvrdma::ReplacementPolicy {
 public:
  void on_fill(std::uint32_t slot, std::uint64_t /*key*/) override { last_ = slot; }
  void on_hit(std::uint32_t slot) override { last_ = slot; }
  std::uint32_t victim() override { return last_; }

 private:
  std::uint32_t last_ = 0;
};

/// The QP with the shortest message goes first, and equals take turns.
class ShortestFirst : public pvrdma::SchedulerPolicy {
 public:
  void add(const Ready& ready) override { turns_.emplace(ready.message_bytes, added_++, ready.qp); }
  std::uint32_t take(pvrdma::Time /*now*/) override {
    const std::uint32_t qp = std::get<2>(turns_.top());
    turns_.pop();
    return qp;
  }

 private:
  using Turn = std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::uint64_t added_ = 0;
};

const bool kMru = pvrdma::add_replacement(
    "mru", [](std::uint32_t /*slots*/) { return std::make_unique<MostRecentlyUsed>(); });
const bool kShortest =
    pvrdma::add_scheduler("shortest_first", [] { return std::make_unique<ShortestFirst>(); });

}  // namespace
