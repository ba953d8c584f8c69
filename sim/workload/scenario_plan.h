#pragma once

#include <cstdint>
#include <vector>

#include "sim/workload/collective_plan.h"
#include "sim/workload/flow_plan.h"
#include "sim/workload/idle_times.h"
#include "sim/workload/traffic_plan.h"

namespace pvrdma::sim {

/// A scenario that has passed every check.
struct ScenarioPlan {
  /// Throws InputError.
  ScenarioPlan(const Scenario& scenario, const SystemParams& params, std::uint64_t seed);

  /// For each result that has slowdowns.
  void assign(IdleTimes& idle);
  /// One for each result.
  std::vector<Channel> channels() const;

  std::vector<FlowPlan> flows;  ///< The scenario's own, then those of each trace.
  std::vector<TrafficPlan> traffics;
  std::vector<CollectivePlan> collectives;
};

}  // namespace pvrdma::sim
