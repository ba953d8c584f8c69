#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "sim/workload/flow_plan.h"

namespace pvrdma::sim {

/// A load or a flow file, with a channel for each pair of nodes and priority that it uses.
struct TrafficPlan {
  /// Throws InputError, without the flow's name.
  TrafficPlan(const Traffic& traffic, std::uint32_t nodes, const SystemParams& params,
              std::uint64_t seed);

  /// Its `flow` alone, with no transfer read or drawn.
  static FlowPlan pattern_of(const Traffic& traffic, std::uint32_t nodes,
                             const SystemParams& params);
  static std::uint64_t key_of(std::uint32_t src, std::uint32_t dst, std::uint64_t priority) {
    return (priority * kMaxNodes + src) * kMaxNodes + dst;
  }

  FlowPlan flow;  ///< Its channel stands for all, and its round counts the transfers.
  double load;
  std::function<Traffic::Reader()> open;
  std::vector<Channel> pairs;
};

}  // namespace pvrdma::sim
