#pragma once

#include <cstdint>
#include <vector>

#include "model/core/time.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// What an open loop offered, and whether the system kept up.
class LoadRecord {
 public:
  void offer(Time at, std::uint64_t bytes);
  /// In the order of completion.
  void serve(Time latency);
  /// `result` must have its bandwidth and rate.
  void report(Result& result) const;

 private:
  bool is_saturated() const;

  std::uint64_t offered_ = 0;
  std::uint64_t bytes_ = 0;
  Time first_ = 0;
  Time last_ = 0;
  /// The least latency in each run of `block_size_` requests.
  std::vector<Time> floors_;
  std::uint64_t block_size_ = 1;
  std::uint64_t served_ = 0;
};

}  // namespace pvrdma::sim
