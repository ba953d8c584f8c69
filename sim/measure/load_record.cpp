#include "sim/measure/load_record.h"

#include <algorithm>
#include <cmath>

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostBlocks = 32;

}  // namespace

void LoadRecord::offer(Time at, std::uint64_t bytes) {
  first_ = offered_++ == 0 ? at : std::min(first_, at);
  last_ = std::max(last_, at);
  bytes_ += bytes;
}

void LoadRecord::serve(Time latency) {
  if (served_ == block_size_ * kMostBlocks) {
    for (std::size_t i = 0; i < kMostBlocks / 2; ++i) {
      floors_[i] = std::min(floors_[2 * i], floors_[2 * i + 1]);
    }
    floors_.resize(kMostBlocks / 2);
    block_size_ *= 2;
  }
  if ((served_++ & (block_size_ - 1)) == 0) floors_.push_back(latency);
  floors_.back() = std::min(floors_.back(), latency);
}

// A stable queue keeps emptying, so the least latency near the end is what it was at the start.
// At exactly full load, chance alone builds a backlog of about the square root of the requests.
bool LoadRecord::is_saturated() const {
  if (served_ < kMostBlocks) return false;
  const Time late = std::min(floors_.back(), floors_[floors_.size() - 2]);
  const double by_chance =
      static_cast<double>(last_ - first_) / std::sqrt(static_cast<double>(offered_));
  return static_cast<double>(late) > static_cast<double>(floors_.front()) + by_chance;
}

void LoadRecord::report(Result& result) const {
  if (offered_ == 0) return;
  Load& load = result.load.emplace();
  load.achieved_mpps = result.rate_mpps.value_or(0);
  load.achieved_gbps = result.bandwidth_gbps.value_or(0);
  load.saturated = is_saturated();
  if (last_ == first_) return;
  const double per_ns = static_cast<double>(offered_ - 1) / to_ns(last_ - first_);
  load.offered_mpps = per_ns * 1000;
  load.offered_gbps = per_ns * 8 * static_cast<double>(bytes_) / static_cast<double>(offered_);
}

}  // namespace pvrdma::sim
