#include "sim/calibrate/whole_fit.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

#include "model/core/input_error.h"
#include "sim/calibrate/calibration.h"
#include "sim/calibrate/knob_fit.h"
#include "sim/calibrate/load_fit.h"
#include "sim/calibrate/noise_fit.h"

namespace pvrdma::sim {
namespace {

constexpr std::array kNoiseKeys{"host.jitter", "host.stall_rate", "host.pause_rate",
                                "host.memory_spread"};
constexpr int kRefitRounds = 4;
constexpr int kMostPasses = 3;

std::vector<SampleRef> given_of(const std::vector<Curve>& curves) {
  std::vector<SampleRef> samples = samples_of(curves);
  std::erase_if(samples, [](SampleRef ref) {
    return ref.sample->held_out || ref.sample->sets_only_host_cost;
  });
  return samples;
}

/// The same figures as a host without noise would give them.
std::vector<Curve> without_noise(std::vector<Curve> curves, const Design& design) {
  for (Curve& curve : curves) {
    const double shift = median_shift_ns(design, curve);
    for (Sample& sample : curve.samples) sample.ns -= std::min(shift, sample.ns / 2);
  }
  return curves;
}

/// A run can be slower than the adapter but not faster. So if the model is slower than one run's
/// plateau, it has followed the slower runs, which are then left to their host costs.
bool drop_slow_plateaus(std::vector<SampleRef>& samples, const Design& design,
                        const ChildLimits& limits) {
  constexpr double kClearly = 0.05;
  std::vector<SampleRef> plateaus;
  std::ranges::copy_if(samples, std::back_inserter(plateaus), [](SampleRef ref) {
    const TestSpec& test = ref.curve->test;
    return is_on_plateau(ref) && test.name != "atomic_bw" && test.tx_depth.value_or(128) >= 32;
  });
  if (plateaus.empty()) return false;
  const Vector errors = errors_in_full(plateaus, design.settings(), limits);
  std::map<const Curve*, Vector> by_curve;
  for (std::size_t i = 0; i < plateaus.size(); ++i)
    by_curve[plateaus[i].curve].push_back(errors[i]);
  const auto is_faster = [&](const Curve* curve) {
    Vector& own = by_curve.at(curve);
    std::ranges::sort(own);
    return own[own.size() / 2] > kClearly;
  };
  const auto is_fast_run = [&](SampleRef ref) { return is_faster(ref.curve); };
  if (std::ranges::none_of(plateaus, is_fast_run)) return false;
  return std::erase_if(samples, [&](SampleRef ref) {
           return is_on_plateau(ref) && by_curve.contains(ref.curve) && !is_faster(ref.curve);
         }) != 0;
}

}  // namespace

Design fit_everything(Design design, std::vector<Curve>& curves, const std::vector<Curve>& tails,
                      const ChildLimits& limits,
                      const std::function<void(std::size_t, std::size_t)>& progress) {
  if (given_of(curves).empty())
    throw InputError("every row's role is 'predicted' or 'host', so none can be fitted");
  fit_noise(design, given_of(tails));
  const Design noisy = design;
  const std::vector<Curve> quiet = without_noise(curves, design);
  for (const char* key : kNoiseKeys) design.restore(key, {});

  const std::vector<SampleRef> given = given_of(quiet);
  // READs that meet inside one adapter would pass their limit off as the bus's.
  std::vector<SampleRef> light = given;
  std::erase_if(light, [](SampleRef ref) {
    return ref.curve->is_loaded() ||
           (ref.curve->test.loopback && ref.curve->test.name == "read_bw");
  });
  if (!light.empty()) {
    const Design start = design;
    design = calibrate(start, light, limits, progress);
    if (drop_slow_plateaus(light, design, limits))
      design = calibrate(start, light, limits, progress);
  }
  // What stood in for a limit goes back to its own value once the limit is there.
  for (int pass = 0; pass < kMostPasses && fit_limits(design, given, limits); ++pass) {
    if (light.empty()) continue;
    KnobFit knobs(design, light, limits);
    knobs.learn_from_whole_runs(design);
    design = knobs.judged(knobs.fit(design, kRefitRounds));
  }
  assume_read_cost(design, given);
  for (Curve& curve : curves) fit_host_cost(curve, design, limits);

  for (const char* key : kNoiseKeys) design.restore(key, noisy);
  return design;
}

}  // namespace pvrdma::sim
