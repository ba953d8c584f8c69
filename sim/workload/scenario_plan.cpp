#include "sim/workload/scenario_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <string>

#include "model/core/input_error.h"

namespace pvrdma::sim {

ScenarioPlan::ScenarioPlan(const Scenario& scenario, const SystemParams& params,
                           std::uint64_t seed) {
  std::vector<Channel> all;
  std::set<std::string> names;
  const auto add = [&](const char* kind, const Flow& flow, const auto& plan) {
    if (names.size() == kMaxFlows)
      throw InputError(fmt::format("there are over {} flows", kMaxFlows));
    try {
      if (!names.insert(flow.name).second) throw InputError("another flow has the same name");
      std::ranges::copy(plan(), std::back_inserter(all));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} '{}': {}", kind, flow.name, error.what()));
    }
  };
  const std::uint32_t nodes = scenario.nodes;
  const auto add_flow = [&](const Flow& flow, bool replayed) {
    add("flow", flow,
        [&] { return std::vector{flows.emplace_back(flow, nodes, params, replayed).channel}; });
  };
  for (const Flow& flow : scenario.flows) add_flow(flow, false);
  for (const Trace& trace : scenario.traces) {
    for (const Flow& flow : trace.flows) add_flow(flow, true);
  }
  for (const Traffic& each : scenario.traffics)
    add("flow", each.flow, [&] { return traffics.emplace_back(each, nodes, params, seed).pairs; });
  for (const Collective& each : scenario.collectives) {
    add("collective", each.flow,
        [&] { return collectives.emplace_back(each, nodes, params).channels(); });
  }
  if (names.empty()) throw InputError("the scenario has no flow");
  check_capacity(all, params);
}

void ScenarioPlan::assign(IdleTimes& idle) {
  for (FlowPlan& flow : flows) {
    if (flow.channel.min_size() != flow.channel.max_size()) idle.assign(flow.channel);
  }
  for (TrafficPlan& traffic : traffics) {
    for (Channel& pair : traffic.pairs) idle.assign(pair);
  }
}

std::vector<Channel> ScenarioPlan::channels() const {
  std::vector<Channel> all;
  all.reserve(flows.size() + traffics.size() + collectives.size());
  for (const FlowPlan& flow : flows) all.push_back(flow.channel);
  for (const TrafficPlan& traffic : traffics) all.push_back(traffic.flow.channel);
  for (const CollectivePlan& collective : collectives) all.push_back(collective.flow.channel);
  return all;
}

}  // namespace pvrdma::sim
