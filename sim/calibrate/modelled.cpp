#include "sim/calibrate/modelled.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "model/core/input_error.h"
#include "sim/calibrate/batch.h"
#include "sim/host/core_noise.h"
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
/// Enough for the median of a noisy host, and for its tails.
constexpr std::uint64_t kNoisyIterations = 1001;
constexpr std::uint64_t kTailIterations = 20000;
constexpr std::uint64_t kLeastLoadedMessages = 3000;

/// A whole number of post lists.
std::uint64_t rounded_up(const TestSpec& test, std::uint64_t iterations) {
  const std::uint64_t list = std::max<std::uint64_t>(test.post_list.value_or(1), 1);
  return (std::max<std::uint64_t>(iterations, 1) + list - 1) / list * list;
}

std::uint64_t messages_per_iteration(const TestSpec& test) {
  return std::max<std::uint64_t>(test.qps.value_or(test.shape.threads), 1) *
         (test.bidirectional ? 2 : 1);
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
  if (CoreNoise::exists(params.common.host.cpu) || params.common.host.memory.spread != 0) {
    iterations = std::clamp((std::uint64_t{1} << 21) / bytes, iterations, kNoisyIterations);
    if (ref.curve->percentile != 0) iterations = kTailIterations;
  }
  if (!ref.curve->is_latency()) {
    const std::uint64_t enough =
        std::clamp<std::uint64_t>(kFullBytes / std::max<std::uint64_t>(bytes, 1), 2, kFullMessages);
    iterations =
        rounded_up(test, std::min(measured_iterations(ref), enough / messages_per_iteration(test)));
  }
  return spec_of(*ref.curve, bytes, iterations, params);
}

/// The weights that turn the times of `few` and of three times as many iterations into the time
/// for each message of the measured run.
std::pair<double, double> extrapolation(SampleRef ref, std::uint64_t few) {
  const auto iterations = static_cast<double>(measured_iterations(ref));
  const double steps = (iterations - static_cast<double>(few)) / static_cast<double>(2 * few);
  const double messages = iterations * static_cast<double>(messages_per_iteration(ref.curve->test));
  return {(1 - steps) / messages, steps / messages};
}

/// The runs whose weighted times add up to a sample's figure. It takes two if a stream is cut so
/// short that one round trip shows in it.
std::vector<std::pair<TestSpec, double>> full_runs_of(SampleRef ref, const SystemParams& params) {
  TestSpec test = full_spec_of(ref, params);
  if (ref.curve->is_latency()) return {{test, 1}};
  const auto per_message = [&test](std::uint64_t iterations) {
    return 1 / static_cast<double>(iterations * messages_per_iteration(test));
  };
  if (ref.curve->is_loaded()) {
    // Both runs fill and drain the same queues, so their difference is the steady state.
    const Channel channel = TestPlan(test, params).points.front().channel;
    const std::uint64_t window = channel.shape.window * channel.shape.threads;
    const std::uint64_t each =
        rounded_up(test, std::max(kLeastLoadedMessages / channel.qps + 1,
                                  window != 0 ? 4 * window / channel.qps : channel.depth));
    TestSpec longer = test;
    test.iterations = each;
    longer.iterations = 3 * each;
    return {{test, -per_message(2 * each)}, {longer, per_message(2 * each)}};
  }
  std::uint64_t few = test.iterations.value();
  const std::uint64_t all = rounded_up(test, measured_iterations(ref));
  const double round_trip = round_trip_ns(test, params) / ref.sample->ns;  // In messages.
  if (few >= all || round_trip * per_message(few) < 0.005) return {{test, per_message(few)}};

  // Where a full queue may wait for the round trip, each run is a whole number of such waits.
  const Channel channel = TestPlan(test, params).points.front().channel;
  const std::uint64_t window =
      channel.fetches() ? std::min(channel.depth, channel.outstanding) : channel.depth;
  if (round_trip * per_message(window) > 0.2) {
    const std::uint64_t wait = channel.signal_every > window / 2 ? channel.signal_every : window;
    few = rounded_up(test, (std::max(few, window) + wait - 1) / wait * wait);
  }
  test.iterations = 4 * few < all ? few : all;
  if (test.iterations == all) return {{test, per_message(all)}};
  TestSpec longer = test;
  longer.iterations = 3 * few;
  const auto [of_few, of_more] = extrapolation(ref, few);
  return {{test, of_few}, {longer, of_more}};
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
    const auto [of_few, of_more] = extrapolation(ref, few);
    add_run({ref.curve, bytes, few}, weight * of_few);
    add_run({ref.curve, bytes, 3 * few}, weight * of_more);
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

double round_trip_ns(const TestSpec& test, const SystemParams& params) {
  const NodeParams& node = params.common;
  const Time network =
      (params.switches.hops + 1) * node.link.delay + params.switches.hops * params.switches.latency;
  const Time ends = node.adapter.qp.tx_latency + node.adapter.qp.rx_latency;
  // With traffic both ways, the acknowledgement waits behind the peer's full buffers.
  const QpParams& qp = node.adapter.qp;
  const std::uint64_t queued =
      test.bidirectional ? qp.tx_buffer * std::min(test.qps.value_or(1), qp.send_engines) : 0;
  return to_ns(2 * (network + ends) + 4 * node.host.pcie.latency) +
         8e9 * static_cast<double>(queued) / static_cast<double>(node.link.rate);
}

std::vector<double> model_in_full(const std::vector<SampleRef>& samples,
                                  const std::vector<Setting>& settings, const ChildLimits& limits) {
  const SystemParams params = SystemParams::from(settings, 2);
  std::vector<Batch> batches;
  std::vector<std::vector<double>> weights;  // For each sample, of each of its runs.
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (i == 0 || samples[i].curve != samples[i - 1].curve)
      batches.push_back({.settings = settings, .percentile = samples[i].curve->percentile});
    weights.emplace_back();
    for (auto& [test, weight] : full_runs_of(samples[i], params)) {
      batches.back().tests.push_back(std::move(test));
      weights.back().push_back(weight);
    }
  }
  std::vector<double> times;
  for (const std::vector<double>& batch : time_batches(batches, limits)) {
    times.insert(times.end(), batch.begin(), batch.end());
  }
  std::vector<double> figures;
  auto time = times.begin();
  for (const std::vector<double>& own : weights) {
    double& figure = figures.emplace_back();
    for (const double weight : own) figure += weight * *time++;
  }
  return figures;
}

std::vector<double> errors_in_full(const std::vector<SampleRef>& samples,
                                   const std::vector<Setting>& settings,
                                   const ChildLimits& limits) {
  std::vector<double> errors = model_in_full(samples, settings, limits);
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = errors[i] / samples[i].sample->ns - 1;
  return errors;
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
