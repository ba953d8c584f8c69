#include "sim/study/prediction.h"

#include <optional>
#include <tuple>
#include <utility>

#include "model/core/input_error.h"
#include "sim/study/test_flags.h"
#include "sim/workload/test_plan.h"

namespace pvrdma::sim {
namespace {

auto hardware_of(const std::vector<Setting>& settings) {
  auto values = SystemParams::from(settings, kMaxNodes).echo();
  std::erase_if(values, [](const auto& value) {
    const std::string key = without_node(value.first);
    return key.starts_with("trace.") || key.starts_with("sim.") || key == "slice.skip_idle" ||
           key == "slice.tolerance_cycles";
  });
  return values;
}

TestSpec spec_of(const FittedTest& fitted) {
  TestSpec test{.name = fitted.name};
  for (const auto& [key, value] : fitted.flags) find_test_flag(key)->apply(test, value);
  return test;
}

/// The fitted test at the sizes and the length of `run`, or nothing if it cannot run so.
std::optional<TestPlan> plan_like(const FittedTest& fitted, const TestSpec& run,
                                  const SystemParams& params) {
  TestSpec test = spec_of(fitted);
  test.sizes = run.sizes;
  test.all_sizes = run.all_sizes;
  test.iterations = run.iterations;
  test.duration = run.duration;
  test.warmup = run.warmup;
  test.qp_timeout = run.qp_timeout;
  try {
    return TestPlan(test, params);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// What defines a point's traffic, with every default filled in.
auto traffic_of(const TestPlan& plan, const TestPlan::Point& point) {
  Result result = plan.blank_result(point);
  return std::tuple(plan.name, result.bytes, result.src == result.dst, std::move(result.workload));
}

bool leaves_the_fitted_tests(const Preset& preset, const TestSpec& run) {
  const SystemParams params = SystemParams::from(preset.settings, kMaxNodes);
  const TestPlan plan(run, params);
  std::vector<TestPlan::Point> uncovered = plan.points;
  for (const FittedTest& fitted : preset.fitted_to) {
    const std::optional<TestPlan> measured = plan_like(fitted, run, params);
    if (!measured) continue;
    for (const TestPlan::Point& point : measured->points) {
      const std::uint64_t size = point.channel.max_size();
      if (size < fitted.smallest || size > fitted.largest) continue;
      const auto traffic = traffic_of(*measured, point);
      std::erase_if(uncovered, [&](const auto& own) { return traffic_of(plan, own) == traffic; });
    }
  }
  return !uncovered.empty();
}

}  // namespace

bool hardware_differs(const std::vector<Setting>& one, const std::vector<Setting>& other) {
  return hardware_of(one) != hardware_of(other);
}

bool is_prediction(const Preset& preset, const Config& config) {
  if (preset.prediction || hardware_differs(preset.settings, config.settings)) return true;
  const auto* scenario = std::get_if<Scenario>(&config.workload);
  if (preset.fitted_to.empty()) return scenario != nullptr && scenario->topology;
  const auto* test = std::get_if<TestSpec>(&config.workload);
  return test == nullptr || leaves_the_fitted_tests(preset, *test);
}

void check_fitted_test(const FittedTest& fitted, const std::vector<Setting>& settings) {
  TestSpec test = spec_of(fitted);
  test.sizes = {fitted.smallest, fitted.largest};
  test.duration = kSecond;  // So that no depth is lowered to a number of iterations.
  static_cast<void>(TestPlan(test, SystemParams::from(settings, kMaxNodes)));
}

}  // namespace pvrdma::sim
