#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/measure/histogram.h"
#include "sim/measure/log_buckets.h"
#include "sim/measure/path.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// The latencies of one result and where they went, in memory that does not grow with their number.
class LatencyRecord {
 public:
  LatencyRecord(std::string flow, RequestHook hook);

  /// Whether the next path should keep its steps.
  bool wants_steps() const { return hook_ || waterfall_.empty(); }
  /// The latency is the mean of the legs, of which a ping-pong has two.
  void add(std::span<const Path* const> legs);
  void add(const Path& path) { add(std::array{&path}); }
  void report(Result& result) const;

 private:
  struct Sums {
    double count = 0;
    std::array<double, kStages> time{};
    std::array<double, kStages> wait{};
  };

  /// The mean stages of the `count` slowest.
  std::vector<StageTime> stages_of_slowest(double count) const;
  void keep_steps(std::span<const Path* const> legs);

  std::string flow_;
  RequestHook hook_;
  std::size_t legs_ = 1;
  Histogram histogram_;  ///< Of the legs' sum, which is a whole number of picoseconds.
  LogBuckets<std::unique_ptr<Sums>, 7> sums_;
  std::vector<Step> waterfall_;
};

}  // namespace pvrdma::sim
