#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/workload/channel.h"
#include "sim/workload/test_spec.h"

namespace pvrdma::sim {

/// How many iterations perftest makes of the test with this name, unless told otherwise.
std::uint64_t default_iterations(std::string_view test);

/// A test with perftest's defaults filled in.
struct TestPlan {
  /// One size.
  struct Point {
    Channel channel;
    std::uint64_t warmup = 0;  ///< Over all QPs, like the round's count.
    Round round;
  };

  /// Lowers, with a warning, what perftest lowers. Throws InputError for flags that contradict each
  /// other, and for what the devices cannot do.
  TestPlan(TestSpec spec, const SystemParams& params);

  Result blank_result(const Point& point) const;

  std::string name;
  bool is_latency = false;
  bool is_dma = false;  ///< Then the verb is the direction, and the depth counts transfers.
  bool bidirectional = false;
  std::vector<Point> points;
  std::vector<std::string> warnings;

  bool is_ping_pong() const { return is_latency && !is_dma && !points.front().channel.fetches(); }
};

}  // namespace pvrdma::sim
