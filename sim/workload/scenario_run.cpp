#include "sim/workload/scenario_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "model/core/input_error.h"
#include "sim/measure/total.h"
#include "sim/workload/doubts.h"
#include "sim/workload/limit.h"
#include "sim/workload/stream.h"

namespace pvrdma::sim {
namespace {

Demand::Kind demand_kind(const FlowPlan& plan) {
  if (plan.is_replayed) return Demand::Kind::replay;
  return plan.rate > 0 ? Demand::Kind::poisson : Demand::Kind::closed_loop;
}

/// A flow has its cores to itself at each end.
struct RunningFlow {
  RunningFlow(const FlowPlan& flow, Testbed& testbed, bool shares_nodes)
      : plan(flow),
        tally(flow.channel.name, testbed.runner().hooks().request),
        requester(testbed.system().host(flow.channel.src).machine(), flow.channel.shape.threads),
        responder(testbed.system().host(flow.channel.dst).machine(), flow.channel.shape.threads),
        stream(testbed, flow.channel, demand_kind(flow), flow.rate, tally, requester, responder),
        measurement(testbed.runner(), testbed.system().monitor(), tally,
                    {.round = flow.round,
                     .tasks = {&stream},
                     .nodes = {flow.channel.src, flow.channel.dst},
                     .cores = cores_of(requester, responder),
                     .settling = testbed.settling(),
                     .is_replay = flow.is_replayed,
                     .shares_nodes = shares_nodes}) {}

  const FlowPlan& plan;
  Tally tally;
  Cores requester;
  Cores responder;
  Stream stream;
  Measurement measurement;
};

/// Hands the arrivals of a trace to its flows, reading one ahead.
class Replay {
 public:
  Replay(const Trace& trace, std::vector<RunningFlow*> flows, Runner& runner)
      : read_(trace.open()), flows_(std::move(flows)), runner_(runner), origin_(now()) {
    alarm_.ring_by(origin_);
  }

 private:
  void feed() {
    try {
      if (!next_) next_ = read_();
      for (; next_ && next_->at <= now() - origin_; next_ = read_()) offer(*next_);
      if (next_) alarm_.ring_by(origin_ + std::min(next_->at, kEndOfTime));
    } catch (const InputError& error) {
      runner_.fail("bad_trace", error.what());
    }
  }

  void offer(const Arrival& arrival) {
    if (arrival.flow >= flows_.size() ||
        arrival.size > flows_[arrival.flow]->plan.channel.max_size()) {
      throw InputError("a trace has changed since it was checked");
    }
    flows_[arrival.flow]->stream.offer(static_cast<std::uint32_t>(arrival.size));
  }

  Trace::Reader read_;
  std::vector<RunningFlow*> flows_;
  Runner& runner_;
  Time origin_;
  std::optional<Arrival> next_;
  Alarm alarm_{[this] { feed(); }};
};

std::deque<RunningFlow> set_up_flows(std::span<const FlowPlan> plans, Testbed& testbed) {
  std::map<std::uint32_t, std::size_t> flows_at;
  for (const FlowPlan& plan : plans) {
    for (const std::uint32_t node : std::set{plan.channel.src, plan.channel.dst}) ++flows_at[node];
  }
  std::deque<RunningFlow> flows;
  for (const FlowPlan& plan : plans) {
    flows.emplace_back(plan, testbed,
                       flows_at[plan.channel.src] > 1 || flows_at[plan.channel.dst] > 1);
  }
  return flows;
}

void run_flows(const Scenario& scenario, std::deque<RunningFlow>& flows, Testbed& testbed) {
  testbed.settle();
  std::vector<Measurement*> measurements;
  for (RunningFlow& flow : flows) measurements.emplace_back(&flow.measurement)->begin();
  std::deque<Replay> replays;
  std::size_t next = scenario.flows.size();
  for (const Trace& trace : scenario.traces) {
    std::vector<RunningFlow*> own(trace.flows.size());
    for (RunningFlow*& flow : own) flow = &flows[next++];
    replays.emplace_back(trace, std::move(own), testbed.runner());
  }
  if (testbed.runner().run(measurements)) testbed.settle();
}

/// Names the flow that is worst hit, if a trace's warm-up is over 1% of its window.
void warn_of_overlap(const std::deque<RunningFlow>& flows, std::vector<std::string>& warnings) {
  const auto share = [](const RunningFlow& flow) {
    return static_cast<double>(flow.tally.carried) /
           static_cast<double>(std::max<std::uint64_t>(1, flow.tally.issued));
  };
  const RunningFlow& worst = *std::ranges::max_element(flows, {}, share);
  if (share(worst) <= 0.01) return;
  warnings.push_back(fmt::format(
      "flow '{}': {} requests of the warm-up were still under way when the first of its {} "
      "measured ones was posted; its throughput, counters and PCIe traffic include them",
      worst.plan.channel.name, worst.tally.carried, worst.tally.issued));
}

}  // namespace

void run_scenario(const Scenario& scenario, std::span<const FlowPlan> plans, Testbed& testbed,
                  Outcome& outcome, const std::function<void()>& at_end) {
  std::deque<RunningFlow> flows = set_up_flows(plans, testbed);
  run_flows(scenario, flows, testbed);
  Doubts doubts(testbed.system().params());
  for (RunningFlow& flow : flows) {
    const Channel& channel = flow.plan.channel;
    Result& result = outcome.results.emplace_back(
        channel.blank_result(verb_names()[static_cast<std::size_t>(channel.verb)]));
    result.workload.emplace_back("warmup", flow.plan.round.warmup);
    flow.measurement.report(result, true);
    result.limit =
        limit_of(result, channel, testbed.system().params(), "flow." + flow.plan.table + ".");
    doubts.add(result, channel, flow.plan.round.warmup);
  }
  outcome.total = total_of(outcome.results);
  doubts.warn(outcome.warnings);
  warn_of_overlap(flows, outcome.warnings);
  at_end();
}

}  // namespace pvrdma::sim
