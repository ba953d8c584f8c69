#include "sim/measure/histogram.h"

#include <cmath>

namespace pvrdma::sim {

std::vector<Time> Histogram::quantiles(std::span<const double> fractions) const {
  std::vector<Time> values;
  std::uint64_t seen = 0;
  counts_.for_each([&](std::uint64_t count, Time middle) {
    seen += count;
    while (count != 0 && values.size() < fractions.size()) {
      // The allowance keeps 0.99 * 100, which is not exact in binary, from rounding up a rank.
      const double rank = std::ceil(fractions[values.size()] * static_cast<double>(count_) - 1e-6);
      if (rank > static_cast<double>(seen)) break;
      if (rank <= 1) {
        values.push_back(min_);
      } else {
        values.push_back(rank == static_cast<double>(count_) ? max_
                                                             : std::clamp(middle, min_, max_));
      }
    }
  });
  return values;
}

}  // namespace pvrdma::sim
