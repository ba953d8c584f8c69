#include "sim/workload/participants.h"

#include <fmt/core.h>

#include <utility>

#include "model/core/quantity.h"
#include "sim/workload/limit.h"

namespace pvrdma::sim {
namespace {

Demand::Kind demand_kind(const FlowPlan& plan) {
  if (plan.is_replayed) return Demand::Kind::replay;
  return plan.rate > 0 ? Demand::Kind::poisson : Demand::Kind::closed_loop;
}

}  // namespace

Participant::Participant(const FlowPlan& plan, Testbed& testbed)
    : plan_(plan),
      testbed_(testbed),
      tally_(plan.channel.name, testbed.runner().hooks().request),
      setup_{.round = plan.round, .settling = testbed.settling(), .is_replay = plan.is_replayed} {}

Measurement& Participant::begin(bool shares_nodes) {
  setup_.shares_nodes = shares_nodes;
  measurement_.emplace(testbed_.runner(), testbed_.system().monitor(), tally_, setup_).begin();
  return *measurement_;
}

Result Participant::measured(Result blank) {
  blank.workload.emplace_back("warmup", plan_.round.warmup);
  measurement_->report(blank, true);
  return blank;
}

RunningFlow::RunningFlow(const FlowPlan& plan, Testbed& testbed)
    : Participant(plan, testbed),
      requester_(testbed.system().host(plan.channel.src).machine(), plan.channel.shape.threads),
      responder_(testbed.system().host(plan.channel.dst).machine(), plan.channel.shape.threads),
      stream_(testbed, plan.channel, demand_kind(plan), plan.rate, tally_, requester_, responder_) {
  setup_.tasks = {&stream_};
  setup_.nodes = {plan.channel.src, plan.channel.dst};
  setup_.cores = cores_of(requester_, responder_);
}

Result RunningFlow::report(std::vector<std::string>& /*warnings*/) {
  const Channel& channel = plan_.channel;
  Result result = measured(channel.blank_result(channel.op_name()));
  result.limit = limit_of(result, channel, testbed_.system().params(), "flow." + plan_.table + ".");
  return result;
}

RunningTraffic::RunningTraffic(const TrafficPlan& plan, Testbed& testbed)
    : Participant(plan.flow, testbed), traffic_(plan), transfers_(testbed, plan, tally_) {
  setup_.tasks = {&transfers_};
  setup_.nodes = transfers_.nodes();
  setup_.cores = transfers_.cores();
  setup_.is_replay = true;
}

Result RunningTraffic::report(std::vector<std::string>& warnings) {
  const Channel& channel = plan_.channel;
  Result result = measured(channel.blank_result(channel.op_name()));
  result.workload.emplace_back("pairs", std::uint64_t{traffic_.pairs.size()});
  if (traffic_.load != 0) result.workload.emplace_back("load", format_fraction(traffic_.load));
  result.limit =
      limit_of_many(result, channel, testbed_.system().params(), "flow." + plan_.table + ".");
  if (100 * transfers_.waited() > tally_.issued) {
    warnings.push_back(fmt::format(
        "flow '{}': {} of its {} messages waited for one of the {} QPs between their nodes; `qps` "
        "gives more",
        channel.name, transfers_.waited(), tally_.issued, channel.qps));
  }
  return result;
}

RunningCollective::RunningCollective(const CollectivePlan& plan, Testbed& testbed)
    : Participant(plan.flow, testbed), collective_(plan), task_(testbed, plan, tally_) {
  setup_.tasks = {&task_};
  setup_.nodes = plan.collective.ranks;
  setup_.cores = task_.cores();
}

Result RunningCollective::report(std::vector<std::string>& /*warnings*/) {
  const Collective& collective = collective_.collective;
  const std::string& op = Collective::op_names()[static_cast<std::size_t>(collective.op)];
  Result result = measured(plan_.channel.blank_result(op));
  std::erase_if(result.workload, [](const auto& setting) {
    return setting.first == "op" || setting.first == "qps" || setting.first.ends_with("_depth");
  });
  result.workload.insert(
      result.workload.begin(),
      {{"op", op},
       {"algorithm", Collective::algorithm_names()[static_cast<std::size_t>(collective.algorithm)]},
       {"ranks", std::uint64_t{collective_.ranks()}}});
  result.bytes = collective.size;
  if (result.latency_ns) {
    result.algbw_gbps = 8 * static_cast<double>(collective.size) / result.latency_ns->mean;
    result.busbw_gbps = *result.algbw_gbps * collective_.bus_factor();
  }
  result.limit = limit_of_many(result, plan_.channel, testbed_.system().params(),
                               "collective." + plan_.table + ".");
  if (result.limit && result.limit->resource == Cpu::kResource && collective.reduce_rate != 0) {
    result.limit->remedy = fmt::format("collective.{}.reduce_rate={}", plan_.table,
                                       format_quantity(2 * collective.reduce_rate, Unit::bit_rate));
  }
  return result;
}

}  // namespace pvrdma::sim
