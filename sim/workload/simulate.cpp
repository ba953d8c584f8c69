#include "sim/workload/simulate.h"

#include <stdexcept>
#include <utility>

#include "model/core/input_error.h"
#include "rtl/cosim/rtl_slice_factory.h"
#include "rtl/cosim/transactor.h"
#include "sim/system/system.h"
#include "sim/workload/dma_bench.h"
#include "sim/workload/doubts.h"
#include "sim/workload/limit.h"
#include "sim/workload/run_log.h"
#include "sim/workload/scenario_run.h"
#include "sim/workload/test_run.h"
#include "waves/wave_writer.h"

namespace pvrdma::sim {
namespace {

std::uint32_t count_nodes(const Config& config) {
  if (const auto* program = std::get_if<Program>(&config.workload)) return program->nodes;
  const auto* scenario = std::get_if<Scenario>(&config.workload);
  if (scenario == nullptr) return 2;
  check_range("the number of nodes", scenario->nodes, 1, kMaxNodes);
  return scenario->nodes;
}

std::shared_ptr<const Topology> topology_of(const Config& config) {
  if (const auto* program = std::get_if<Program>(&config.workload)) return program->topology;
  const auto* scenario = std::get_if<Scenario>(&config.workload);
  return scenario != nullptr ? scenario->topology : nullptr;
}

/// A configuration that has passed every check.
struct Plan {
  explicit Plan(const Config& config)
      : nodes(count_nodes(config)),
        params(SystemParams::from(config.settings, nodes, topology_of(config))) {
    Fabric::check(params.links(nodes), params.switches);
    for (std::uint32_t node = 0; node < nodes && config.slice != SliceMode::tlm; ++node) {
      cosim::check_fits(params.node(node).adapter.slice_limits(), config.rtl->limits);
    }
    if (const auto* spec = std::get_if<TestSpec>(&config.workload)) {
      channels.push_back(test.emplace(*spec, params).points.front().channel);
    } else if (const auto* stated = std::get_if<Scenario>(&config.workload)) {
      channels = scenario.emplace(*stated, params, config.seed).channels();
    } else {
      params.require_payload("a program");
    }
  }

  std::uint32_t nodes;
  SystemParams params;
  std::optional<TestPlan> test;
  std::optional<ScenarioPlan> scenario;
  std::vector<Channel> channels;
};

class Simulation {
 public:
  Simulation(const Config& config, const Hooks& hooks) : config_(config), hooks_(hooks) {
    if (config.waves) waves_.emplace(monitor_, *config.waves, plan_.params.trace);
  }

  Outcome run() {
    if (plan_.test) outcome_.warnings = plan_.test->warnings;
    if (plan_.test && plan_.test->is_dma) {
      run_dma();
    } else {
      run_verbs();
    }
    return std::move(outcome_);
  }

 private:
  void run_dma() {
    NodeParams node = plan_.params.node(0);
    node.host.seed = config_.seed;
    DmaBench bench(node, Scope(monitor_, node_name(0)), runner_);
    if (plan_.params.stall_limit != 0) runner_.watch_for_stalls(plan_.params.stall_limit, {});
    start_observers();
    bench.run(*plan_.test, outcome_.results);
    for (std::size_t i = 0; i < outcome_.results.size(); ++i) {
      Result& result = outcome_.results[i];
      result.limit = limit_of(result, plan_.test->points[i].channel, plan_.params, "");
    }
    conclude();
  }

  void run_verbs() {
    SystemConfig config{.settings = config_.settings,
                        .nodes = plan_.nodes,
                        .topology = topology_of(config_),
                        .seed = config_.seed,
                        .probe = std::nullopt};
    IdleTimes idle(config, plan_.params);
    if (plan_.scenario) plan_.scenario->assign(idle);
    if (!idle.measure())
      outcome_.warnings.emplace_back("there are no slowdowns, since the idle system's run failed");
    config.make_slice = hooks_.make_slice ? hooks_.make_slice
                                          : cosim::slice_factory(config_.slice, *config_.rtl,
                                                                 waves_ ? &*waves_ : nullptr);
    config.monitor = &monitor_;
    System system(config);
    Testbed testbed(system, runner_, config_.seed, plan_.channels);
    start_observers();
    const auto at_end = [&] {
      system.abandon();
      if (config_.dump) outcome_.dump = system.dump();
    };
    try {
      for (std::uint32_t node = 0; node < system.nodes(); ++node) {
        system.host(node).probe();
        testbed.continue_setup();
      }
      if (plan_.test) {
        run_test(*plan_.test, testbed, outcome_.results, at_end);
      } else if (plan_.scenario) {
        run_scenario(std::get<Scenario>(config_.workload), *plan_.scenario, testbed, outcome_,
                     at_end);
      } else {
        const auto& program = std::get<Program>(config_.workload);
        outcome_.warnings = program.warnings;
        program.run(program, testbed, outcome_, at_end);
      }
    } catch (const std::runtime_error& error) {
      runner_.fail("setup", error.what());
      at_end();
    }
    conclude();
  }

  void start_observers() {
    if (hooks_.attach) hooks_.attach(monitor_);
    if (waves_) waves_->start();
  }

  void warn_of_doubts(const TestPlan& test) {
    Doubts doubts(plan_.params);
    for (std::size_t i = 0; i < outcome_.results.size(); ++i) {
      doubts.add(outcome_.results[i], test.points[i].channel, test.points[i].warmup);
    }
    doubts.warn(outcome_.warnings);
  }

  void conclude() {
    if (plan_.test) warn_of_doubts(*plan_.test);
    if (!plan_.params.moves_payload() && !(plan_.test && plan_.test->is_dma))
      outcome_.warnings.emplace_back(
          "sim.payload is off, so no payload bytes were moved or verified");
    log_.describe(outcome_, plan_.params);
    outcome_.activations = runner_.activations();
    if (waves_) finish_waves(*waves_);
  }

  void finish_waves(waves::WaveWriter& writer) {
    const std::optional<waves::Lead>& lead = writer.lead();
    for (std::uint32_t node = 0; lead && node < plan_.nodes; ++node) {
      const SliceParams& slice = plan_.params.node(node).adapter.slice;
      if (lead->component != node_name(node) || slice.traced_cq_stated) continue;
      if (lead->cq != slice.traced_cq) outcome_.untraced_cq = lead->cq;
    }
    try {
      if (std::string warning = writer.finish(); !warning.empty()) {
        outcome_.warnings.push_back(std::move(warning));
      }
    } catch (const std::runtime_error& error) {
      outcome_.wave_error = error.what();
    }
  }

  const Config& config_;
  const Hooks& hooks_;
  Plan plan_{config_};
  Monitor monitor_;
  RunLog log_{monitor_};
  Runner runner_{monitor_, hooks_};
  std::optional<waves::WaveWriter> waves_;
  Outcome outcome_;
};

}  // namespace

void validate(const Config& config) { static_cast<void>(Plan(config)); }

void validate(const Flow& flow, std::uint32_t nodes, const SystemParams& params) {
  static_cast<void>(FlowPlan(flow, nodes, params, false));
}

void validate(const Traffic& traffic, std::uint32_t nodes, const SystemParams& params) {
  static_cast<void>(TrafficPlan::pattern_of(traffic, nodes, params));
}

void validate(const Collective& collective, std::uint32_t nodes, const SystemParams& params) {
  static_cast<void>(CollectivePlan(collective, nodes, params));
}

Outcome simulate(const Config& config, const Hooks& hooks) {
  return Simulation(config, hooks).run();
}

}  // namespace pvrdma::sim
