#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include "sim/measure/result.h"

namespace pvrdma::sim {

inline Total total_of(std::span<const Result> flows) {
  double first = std::numeric_limits<double>::infinity();
  double last = 0;
  double bits = 0;
  double messages_by_1000 = 0;
  for (const Result& flow : flows) {
    if (flow.duration_ns == 0) continue;
    first = std::min(first, flow.start_ns);
    last = std::max(last, flow.start_ns + flow.duration_ns);
    bits += flow.bandwidth_gbps.value_or(0) * flow.duration_ns;
    messages_by_1000 += flow.rate_mpps.value_or(0) * flow.duration_ns;
  }
  if (last <= first) return {};
  return {bits / (last - first), messages_by_1000 / (last - first), last - first};
}

}  // namespace pvrdma::sim
