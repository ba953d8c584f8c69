#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/core/time.h"
#include "sim/measure/log_buckets.h"

namespace pvrdma::sim {

/// Quantiles within 0.1%, and the exact least, mean and greatest.
class Histogram {
 public:
  void add(Time value) {
    ++counts_[value];
    ++count_;
    sum_ += value;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  std::uint64_t count() const { return count_; }
  Time min() const { return min_; }
  Time max() const { return max_; }
  double mean() const { return static_cast<double>(sum_ / count_); }
  /// By nearest rank. The fractions must rise.
  std::vector<Time> quantiles(std::span<const double> fractions) const;

 private:
  LogBuckets<std::uint64_t, 9> counts_;
  std::uint64_t count_ = 0;
  long double sum_ = 0;
  Time min_ = kNever;
  Time max_ = 0;
};

}  // namespace pvrdma::sim
