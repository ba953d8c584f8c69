#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/measure/histogram.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// How long one request takes on an idle system, by its size.
struct IdleCurve {
  struct Point {
    std::uint64_t size = 0;
    Time first = 0;  ///< On a new QP, with nothing in the caches.
    Time later = 0;
  };

  /// Along straight lines between the points, and beyond the last.
  double time_of(std::uint64_t size, bool is_first) const;

  std::vector<Point> points;  ///< By rising size. Empty if it could not be measured.
};

/// Latencies beside their idle times, for each power of ten of sizes.
class SlowdownRecord {
 public:
  void add(std::uint64_t size, Time latency, const IdleCurve& idle, bool is_first);
  void report(Result& result) const;

 private:
  struct Group {
    Histogram slowdowns;
    Histogram latencies;
  };

  std::map<std::uint64_t, Group> groups_;  ///< By the greatest size of each.
};

}  // namespace pvrdma::sim
