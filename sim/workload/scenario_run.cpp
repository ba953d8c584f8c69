#include "sim/workload/scenario_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "model/core/input_error.h"
#include "sim/measure/total.h"
#include "sim/workload/doubts.h"
#include "sim/workload/participants.h"

namespace pvrdma::sim {
namespace {

using Participants = std::vector<std::unique_ptr<Participant>>;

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
        arrival.size > flows_[arrival.flow]->plan().channel.max_size()) {
      throw InputError("a trace has changed since it was checked");
    }
    flows_[arrival.flow]->stream().offer(static_cast<std::uint32_t>(arrival.size));
  }

  Trace::Reader read_;
  std::vector<RunningFlow*> flows_;
  Runner& runner_;
  Time origin_;
  std::optional<Arrival> next_;
  Alarm alarm_{[this] { feed(); }};
};

std::vector<Measurement*> begin_all(const Participants& all) {
  std::map<std::uint32_t, std::size_t> users;
  for (const auto& each : all) {
    for (const std::uint32_t node : std::set(each->nodes().begin(), each->nodes().end()))
      ++users[node];
  }
  std::vector<Measurement*> measurements;
  for (const auto& each : all) {
    const auto is_shared = [&users](std::uint32_t node) { return users[node] > 1; };
    measurements.push_back(&each->begin(std::ranges::any_of(each->nodes(), is_shared)));
  }
  return measurements;
}

SeriesRecorder recorder_of(const Participants& all, System& system) {
  std::vector<SeriesRecorder::Source> sources;
  std::set<std::uint32_t> paced;
  for (const auto& each : all) {
    const Channel& channel = each->plan().channel;
    sources.push_back({channel.name, &each->tally()});
    for (const std::uint32_t node : each->nodes()) {
      if (channel.shape.rate_limit != 0 ||
          system.params().node(node).adapter.qp.cc.algorithm != kNoControl)
        paced.insert(node);
    }
  }
  return {system.monitor(), system.fabric(), std::move(sources), {paced.begin(), paced.end()}};
}

/// Names the flow that is worst hit, if a trace's warm-up is over 1% of its window.
void warn_of_overlap(const Participants& all, std::vector<std::string>& warnings) {
  const auto share = [](const auto& each) {
    return static_cast<double>(each->tally().carried) /
           static_cast<double>(std::max<std::uint64_t>(1, each->tally().issued));
  };
  const auto& worst = *std::ranges::max_element(all, {}, share);
  if (share(worst) <= 0.01) return;
  warnings.push_back(fmt::format(
      "flow '{}': {} requests of the warm-up were still under way when the first of its {} "
      "measured ones was posted; its throughput, counters and PCIe traffic include them",
      worst->plan().channel.name, worst->tally().carried, worst->tally().issued));
}

void report_all(const Participants& all, const SystemParams& params, Outcome& outcome) {
  Doubts doubts(params);
  for (const auto& each : all) {
    doubts.add(outcome.results.emplace_back(each->report(outcome.warnings)), each->plan().channel,
               each->plan().round.warmup);
  }
  outcome.total = total_of(outcome.results);
  doubts.warn(outcome.warnings);
  warn_of_overlap(all, outcome.warnings);
}

}  // namespace

void run_scenario(const Scenario& scenario, const ScenarioPlan& plan, Testbed& testbed,
                  Outcome& outcome, const std::function<void()>& at_end) {
  Participants all;
  std::vector<RunningFlow*> flows;
  for (const FlowPlan& each : plan.flows) {
    auto flow = std::make_unique<RunningFlow>(each, testbed);
    flows.push_back(flow.get());
    all.push_back(std::move(flow));
  }
  for (const TrafficPlan& each : plan.traffics)
    all.push_back(std::make_unique<RunningTraffic>(each, testbed));
  for (const CollectivePlan& each : plan.collectives)
    all.push_back(std::make_unique<RunningCollective>(each, testbed));
  std::ranges::stable_sort(all, {}, [](const auto& each) { return each->plan().order; });

  testbed.settle();
  SeriesRecorder series = recorder_of(all, testbed.system());
  const std::vector<Measurement*> measurements = begin_all(all);
  std::deque<Replay> replays;
  std::size_t next = scenario.flows.size();
  for (const Trace& trace : scenario.traces) {
    std::vector<RunningFlow*> own(trace.flows.size());
    for (RunningFlow*& flow : own) flow = flows[next++];
    replays.emplace_back(trace, std::move(own), testbed.runner());
  }
  const bool succeeded = testbed.runner().run(measurements, &series);
  series.finish(outcome);
  if (succeeded) testbed.settle();
  report_all(all, testbed.system().params(), outcome);
  at_end();
}

}  // namespace pvrdma::sim
