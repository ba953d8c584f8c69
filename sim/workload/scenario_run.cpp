#include "sim/workload/scenario_run.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "model/core/input_error.h"
#include "sim/measure/window.h"
#include "sim/workload/stream.h"

namespace pvrdma::sim {
namespace {

Demand::Kind demand_kind(const FlowPlan& plan) {
  if (plan.is_replayed) return Demand::Kind::replay;
  return plan.rate > 0 ? Demand::Kind::poisson : Demand::Kind::closed_loop;
}

/// A flow has a core to itself at each end.
struct RunningFlow {
  RunningFlow(const FlowPlan& flow, Testbed& testbed)
      : plan(flow),
        tally(flow.channel.name, testbed.runner().hooks().request),
        requester(testbed.system().host(flow.channel.src).machine(), core_name(flow.channel.name)),
        responder(testbed.system().host(flow.channel.dst).machine(), core_name(flow.channel.name)),
        stream(testbed, flow.channel, {flow.channel, testbed.seed(), demand_kind(flow), flow.rate},
               tally, requester, responder) {}

  const FlowPlan& plan;
  Tally tally;
  Cpu requester;
  Cpu responder;
  Stream stream;
  std::uint64_t issued_before_window = 0;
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

class ScenarioRun {
 public:
  ScenarioRun(std::span<const FlowPlan> plans, Testbed& testbed)
      : testbed_(testbed), window_(testbed.system().monitor()) {
    for (const FlowPlan& plan : plans) {
      flows_.emplace_back(plan, testbed).stream.on_measuring([this] { open_window(); });
      for (const std::uint32_t node : std::set{plan.channel.src, plan.channel.dst})
        ++flows_at_[node];
    }
  }

  void run(const Scenario& scenario) {
    testbed_.pause();
    window_.open();
    std::vector<Task*> tasks;
    for (RunningFlow& flow : flows_) {
      flow.stream.begin(flow.plan.round);
      tasks.push_back(&flow.stream);
    }
    std::deque<Replay> replays;
    std::size_t next = scenario.flows.size();
    for (const Trace& trace : scenario.traces) {
      std::vector<RunningFlow*> own(trace.flows.size());
      for (RunningFlow*& flow : own) flow = &flows_[next++];
      replays.emplace_back(trace, std::move(own), testbed_.runner());
    }
    if (testbed_.runner().run(tasks)) testbed_.pause();
    window_.close();
  }

  void report(std::vector<Result>& results) const {
    Time start = kNever;
    Time end = 0;
    for (const RunningFlow& flow : flows_) {
      start = std::min(start, flow.tally.start);
      end = std::max(end, flow.tally.end);
    }
    for (const RunningFlow& flow : flows_) {
      const Channel& channel = flow.plan.channel;
      Result& result = results.emplace_back(
          channel.blank_result(verb_names()[static_cast<std::size_t>(channel.verb)]));
      result.workload.emplace_back("warmup", flow.plan.round.warmup);
      flow.tally.report(result, flow.plan.round.planned(), true);
      window_.report(result, end > start ? end - start : 0);
      if (flows_at_.at(channel.src) == 1 && flows_at_.at(channel.dst) == 1) {
        window_.report_pcie(result, flow.stream.issued() - flow.issued_before_window);
      }
    }
  }

 private:
  /// Counters run from the first measured request of any flow.
  void open_window() {
    if (std::exchange(measuring_, true)) return;
    window_.open();
    for (RunningFlow& flow : flows_) flow.issued_before_window = flow.stream.issued();
  }

  Testbed& testbed_;
  std::deque<RunningFlow> flows_;
  std::map<std::uint32_t, std::size_t> flows_at_;
  Window window_;
  bool measuring_ = false;
};

}  // namespace

void run_scenario(const Scenario& scenario, std::span<const FlowPlan> plans, Testbed& testbed,
                  std::vector<Result>& results, const std::function<void()>& at_end) {
  ScenarioRun run(plans, testbed);
  run.run(scenario);
  run.report(results);
  at_end();
}

}  // namespace pvrdma::sim
