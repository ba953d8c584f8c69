#include "sim/calibrate/modelled.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/core/input_error.h"
#include "sim/calibrate/batch.h"
#include "sim/workload/test_plan.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLargestQuickSize = 1 << 16;
/// Above this size the few page walks that a short warm-up leaves do not show.
constexpr std::uint64_t kLargestWarmSize = 1 << 20;
constexpr std::uint64_t kQuickBytes = 1 << 17;
constexpr std::uint64_t kQuickMessages = 100;
constexpr std::uint64_t kFullBytes = 1 << 25;
constexpr std::uint64_t kFullMessages = 20000;
constexpr std::uint64_t kLatencyIterations = 3;

/// A whole number of post lists.
std::uint64_t rounded_up(const TestSpec& test, std::uint64_t iterations) {
  const std::uint64_t list = std::max<std::uint64_t>(test.post_list.value_or(1), 1);
  return (std::max<std::uint64_t>(iterations, 1) + list - 1) / list * list;
}

std::uint64_t messages_per_iteration(const TestSpec& test) {
  return std::max<std::uint64_t>(test.qps.value_or(1), 1) * (test.bidirectional ? 2 : 1);
}

std::uint64_t measured_iterations(SampleRef ref) {
  return ref.sample->iterations != 0 ? ref.sample->iterations
                                     : default_iterations(ref.curve->test.name);
}

TestSpec spec_of(const Curve& curve, std::uint64_t bytes, std::uint64_t iterations,
                 const SystemParams& params) {
  TestSpec test = curve.test;
  test.sizes = {bytes};
  test.iterations = iterations;
  if (bytes > kLargestWarmSize) test.warmup = 1;
  if (!params.node(0).adapter.options.inline_data || !params.node(1).adapter.options.inline_data) {
    test.inline_size.reset();
  }
  return test;
}

TestSpec full_spec_of(SampleRef ref, const SystemParams& params) {
  const TestSpec& test = ref.curve->test;
  const std::uint64_t bytes = ref.sample->bytes;
  std::uint64_t iterations = bytes > kLargestQuickSize ? 1 : kLatencyIterations;
  if (!ref.curve->is_latency()) {
    const std::uint64_t enough =
        std::clamp<std::uint64_t>(kFullBytes / std::max<std::uint64_t>(bytes, 1), 2, kFullMessages);
    iterations =
        rounded_up(test, std::min(measured_iterations(ref), enough / messages_per_iteration(test)));
  }
  return spec_of(*ref.curve, bytes, iterations, params);
}

/// The short runs that some samples need, and each sample as a weighted sum of their times.
class QuickPlan {
 public:
  explicit QuickPlan(const std::vector<SampleRef>& samples) {
    for (const SampleRef ref : samples) {
      sums_.emplace_back();
      if (ref.sample->bytes <= kLargestQuickSize) {
        add_size(ref, ref.sample->bytes, 1);
        continue;
      }
      constexpr std::uint64_t kHalf = kLargestQuickSize / 2;
      const double halves = static_cast<double>(ref.sample->bytes - kHalf) / kHalf;
      add_size(ref, kHalf, 1 - halves);
      add_size(ref, kLargestQuickSize, halves);
    }
  }

  Batch batch(const std::vector<Setting>& settings) const {
    const SystemParams params = SystemParams::from(settings, 2);
    Batch batch{.settings = settings};
    for (const auto& [curve, bytes, iterations] : runs_) {
      batch.tests.push_back(spec_of(*curve, bytes, iterations, params));
    }
    return batch;
  }

  std::vector<double> figures(const std::vector<double>& times) const {
    std::vector<double> figures;
    for (const auto& terms : sums_) {
      double& sum = figures.emplace_back();
      for (const auto& [run, weight] : terms) sum += weight * times[run];
    }
    return figures;
  }

 private:
  using ShortRun = std::tuple<const Curve*, std::uint64_t, std::uint64_t>;

  void add_size(SampleRef ref, std::uint64_t bytes, double weight) {
    if (ref.curve->is_latency()) return add_run({ref.curve, bytes, kLatencyIterations}, weight);
    const TestSpec& test = ref.curve->test;
    const std::uint64_t each = messages_per_iteration(test);
    // With many QPs a short run would leave their queues shallow.
    const std::uint64_t few = rounded_up(
        test, std::max<std::uint64_t>(std::min(kQuickBytes / bytes, kQuickMessages) / each, 2));
    const std::uint64_t more = 3 * few;
    const auto iterations = static_cast<double>(measured_iterations(ref));
    const double steps = (iterations - static_cast<double>(few)) / static_cast<double>(more - few);
    weight /= iterations * static_cast<double>(each);
    add_run({ref.curve, bytes, few}, weight * (1 - steps));
    add_run({ref.curve, bytes, more}, weight * steps);
  }

  void add_run(const ShortRun& run, double weight) {
    const std::size_t index = std::ranges::find(runs_, run) - runs_.begin();
    if (index == runs_.size()) runs_.push_back(run);
    sums_.back().emplace_back(index, weight);
  }

  std::vector<ShortRun> runs_;
  std::vector<std::vector<std::pair<std::size_t, double>>> sums_;
};

}  // namespace

std::vector<SampleRef> samples_of(const std::vector<Curve>& curves) {
  std::vector<SampleRef> samples;
  for (const Curve& curve : curves) {
    for (const Sample& sample : curve.samples) samples.push_back({&curve, &sample});
  }
  return samples;
}

void check_runnable(const std::vector<SampleRef>& samples, const std::vector<Setting>& settings) {
  const SystemParams params = SystemParams::from(settings, 2);
  for (const SampleRef ref : samples) {
    try {
      static_cast<void>(TestPlan(full_spec_of(ref, params), params));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {} of {} bytes: {}", ref.curve->origin,
                                   ref.curve->test.name, ref.sample->bytes, error.what()));
    }
  }
}

std::vector<double> model_in_full(const std::vector<SampleRef>& samples,
                                  const std::vector<Setting>& settings, const ChildLimits& limits) {
  const SystemParams params = SystemParams::from(settings, 2);
  std::vector<Batch> batches;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i == 0 || samples[i].curve != samples[i - 1].curve) batches.push_back({settings});
    batches.back().tests.push_back(full_spec_of(samples[i], params));
  }
  const std::vector<std::vector<double>> times = time_batches(batches, limits);
  std::vector<double> figures;
  for (std::size_t batch = 0; batch < batches.size(); ++batch) {
    for (std::size_t i = 0; i < times[batch].size(); ++i) {
      const TestSpec& test = batches[batch].tests[i];
      const std::uint64_t messages = samples[figures.size()].curve->is_latency()
                                         ? 1
                                         : test.iterations.value() * messages_per_iteration(test);
      figures.push_back(times[batch][i] / static_cast<double>(messages));
    }
  }
  return figures;
}

std::vector<std::vector<double>> model_quickly(const std::vector<SampleRef>& samples,
                                               const std::vector<std::vector<Setting>>& trials,
                                               const ChildLimits& limits) {
  const QuickPlan plan(samples);
  std::vector<Batch> batches;
  batches.reserve(trials.size());
  for (const std::vector<Setting>& settings : trials) batches.push_back(plan.batch(settings));
  std::vector<std::vector<double>> figures = time_batches(batches, limits);
  for (std::vector<double>& times : figures) times = plan.figures(times);
  return figures;
}

}  // namespace pvrdma::sim
