#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "model/core/random.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Draws sizes from weighted ranges, of which there is at least one.
class SizeMix {
 public:
  explicit SizeMix(std::vector<SizeRange> ranges) : ranges_(std::move(ranges)) {
    double weights = 0;
    for (SizeRange& range : ranges_) {
      mean_ += range.weight * static_cast<double>(range.min + range.max) / 2;
      range.weight = weights += range.weight;
    }
    mean_ /= weights;
  }

  double mean() const { return mean_; }
  std::uint64_t draw(Random& random) const {
    auto range = ranges_.begin();
    if (ranges_.size() > 1) {
      const double point = random.uniform() * ranges_.back().weight;
      range = std::ranges::upper_bound(ranges_.begin(), ranges_.end() - 1, point, {},
                                       &SizeRange::weight);
    }
    const std::uint64_t spread = range->max - range->min;
    return range->min + (spread == 0 ? 0 : random.below(spread + 1));
  }

 private:
  std::vector<SizeRange> ranges_;  ///< Each weight is the sum up to its range.
  double mean_ = 0;
};

}  // namespace pvrdma::sim
