#include "sim/calibrate/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>

#include "sim/study/interruption.h"
#include "sim/system/system.h"
#include "sim/workload/dma_bench.h"
#include "sim/workload/test_run.h"

namespace pvrdma::sim {
namespace {

std::vector<double> time_batch(const Batch& batch) {
  const SystemParams params = SystemParams::from(batch.settings, 2);
  std::vector<TestPlan> plans;
  std::vector<Channel> channels;
  for (const TestSpec& test : batch.tests) {
    const TestPlan& plan = plans.emplace_back(test, params);
    if (!plan.is_dma) channels.push_back(plan.points.front().channel);
  }

  const Hooks hooks{.progress = [](const Progress&) { return Interruption::count() == 0; }};
  Monitor monitor;
  Runner runner(monitor, hooks);
  std::optional<DmaBench> bench;
  if (channels.size() < plans.size()) bench.emplace(params.node(0), Scope(monitor, "dma"), runner);
  std::optional<System> system;
  std::optional<Testbed> testbed;
  if (!channels.empty()) {
    system.emplace(SystemConfig{.settings = batch.settings, .monitor = &monitor, .probe = {}});
    testbed.emplace(*system, runner, 1, channels);
    for (std::uint32_t node = 0; node < system->nodes(); ++node) system->host(node).probe();
  }

  std::vector<double> times;
  for (const TestPlan& plan : plans) {
    std::vector<Result> results;
    if (plan.is_dma) {
      bench->run(plan, results);
    } else {
      run_test(plan, *testbed, results, [&] {
        if (monitor.failure() || &plan == &plans.back()) system->abandon();
      });
    }
    if (const std::optional<Failure>& failure = monitor.failure()) {
      throw std::runtime_error(
          fmt::format("{} of {} bytes: {}", plan.name, results.back().bytes, failure->message));
    }
    const Latency latency = results.back().latency_ns.value_or(Latency{});
    const double tail = batch.percentile == 99 ? latency.p99 : latency.p999;
    const double wanted = batch.percentile == 0 ? latency.p50 : tail;
    times.push_back(plan.is_latency ? wanted : results.back().duration_ns);
  }
  return times;
}

}  // namespace

std::vector<std::vector<double>> time_batches(const std::vector<Batch>& batches,
                                              const ChildLimits& limits) {
  std::vector<std::vector<double>> times(batches.size());
  std::string problem;
  run_in_children(
      batches.size(), limits,
      [&batches](std::size_t i) {
        const std::vector<double> own = time_batch(batches[i]);
        return std::string(reinterpret_cast<const char*>(own.data()), own.size() * sizeof(double));
      },
      [&](std::size_t i, const ChildResult& child) {
        if (child.status != ChildResult::Status::done) {
          problem = child.text;
          return;
        }
        times[i].resize(child.text.size() / sizeof(double));
        std::memcpy(times[i].data(), child.text.data(), child.text.size());
      });
  if (Interruption::count() != 0) throw std::runtime_error("interrupted");
  if (!problem.empty()) throw SimulationFailed("a simulation failed: " + problem);
  return times;
}

}  // namespace pvrdma::sim
