#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sim/workload/flow_plan.h"

namespace pvrdma::sim {

/// A collective as the messages that each rank sends, in order.
struct CollectivePlan {
  struct Move {
    std::uint32_t to = 0;  ///< A rank.
    std::uint32_t from_offset = 0;
    std::uint32_t to_offset = 0;
    std::uint32_t length = 0;
    std::uint32_t after_receives = 0;  ///< How many messages its sender must have had.
    bool adds = false;                 ///< To what the receiver has, rather than replacing it.
    bool after_completions = false;    ///< Of its sender's earlier moves.
  };

  /// Throws InputError, without the collective's name.
  CollectivePlan(const Collective& stated, std::uint32_t nodes, const SystemParams& params);

  std::uint32_t ranks() const { return static_cast<std::uint32_t>(collective.ranks.size()); }
  /// Where a rank's share of the buffer starts. It ends where the next one's starts.
  std::uint32_t share_at(std::uint32_t rank) const {
    return static_cast<std::uint32_t>(collective.size * rank / ranks());
  }
  /// Bus bandwidth over algorithm bandwidth, as nccl-tests have it.
  double bus_factor() const;
  /// One for each connection, with its QP, for check_capacity().
  std::vector<Channel> channels() const;

  Collective collective;  ///< Its size is whole shares, where they must be equal.
  FlowPlan flow;
  std::vector<std::vector<Move>> moves;  ///< By rank.
  /// How many messages pass between two ranks, the lower first.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> connections;
};

}  // namespace pvrdma::sim
