#pragma once

#include <cstdint>

#include "sim/workload/channel.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// A flow with its defaults filled in.
struct FlowPlan {
  /// Throws InputError, without the flow's name.
  FlowPlan(const Flow& flow, std::uint32_t nodes, const SystemParams& params, bool replayed);

  Channel channel;
  Round round;
  double rate = 0;  ///< Zero unless it is Poisson.
  bool is_replayed;
  std::string table;  ///< As in --set flow.TABLE.KEY.
  std::size_t order;
};

}  // namespace pvrdma::sim
