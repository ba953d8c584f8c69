#include "sim/calibrate/noise_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLargestTailSize = 8192;

/// A ping-pong meets a core at each end, and reports half of what they add.
int cores_in(const Curve& curve) { return curve.can_inline() ? 2 : 1; }

/// Of one exponential, or of the sum of two, in their means.
double median_jitter(int cores) { return cores == 1 ? std::numbers::ln2 : 1.678; }

struct Noise {
  double jitter_ns = 0;
  double stalls_per_ns = 0;
  double stall_ns = 0;

  /// The share of iterations, each of `iteration_ns`, that are held up by more than `ns`.
  double share_above(double ns, int cores, double iteration_ns) const {
    const double means = jitter_ns > 0 ? ns / jitter_ns : 1e3;
    const double by_jitter = std::exp(-means) * (cores == 1 ? 1 : 1 + means);
    // A stall begins anywhere in an iteration, and only what is left of it holds that up.
    return by_jitter + cores * stalls_per_ns * std::clamp(stall_ns - ns, 0.0, iteration_ns);
  }

  /// How far a tail's sample lies above its median.
  double excess_ns(SampleRef tail) const {
    const int cores = cores_in(*tail.curve);
    const double wanted = 1 - tail.curve->percentile / 100;
    double low = 0;
    double high = stall_ns + 30 * jitter_ns;
    for (int step = 0; step < 24; ++step) {
      const double middle = (low + high) / 2;
      (share_above(middle, cores, cores * tail.sample->median_ns) > wanted ? low : high) = middle;
    }
    return (low - median_jitter(cores) * jitter_ns) / cores;
  }

  /// In ratios, since the two percentiles differ by an order of magnitude.
  double misfit(const std::vector<SampleRef>& tails) const {
    constexpr double kPrintedStepNs = 10;
    double sum = 0;
    for (const SampleRef tail : tails) {
      const double measured = std::max(tail.sample->ns - tail.sample->median_ns, 0.0);
      sum += std::abs(std::log((std::max(excess_ns(tail), 0.0) + kPrintedStepNs) /
                               (measured + kPrintedStepNs)));
    }
    return sum;
  }
};

struct NoiseKnob {
  const char* key;
  double Noise::* field;
  double lowest;
  double highest;
};

constexpr std::array kNoiseKnobs{NoiseKnob{"host.jitter", &Noise::jitter_ns, 1, 1e4},
                                 NoiseKnob{"host.stall_time", &Noise::stall_ns, 100, 1e6},
                                 NoiseKnob{"host.stall_rate", &Noise::stalls_per_ns, 1e-8, 1e-4}};

/// The middle of the values that fit best, since the tails often bound one only from both sides.
void search(Noise& noise, const NoiseKnob& knob, const std::vector<SampleRef>& tails) {
  constexpr int kSteps = 300;
  const auto value_at = [&knob](double step) {
    return knob.lowest * std::pow(knob.highest / knob.lowest, step / kSteps);
  };
  std::vector<double> misfits;
  for (int step = 0; step <= kSteps; ++step) {
    noise.*knob.field = value_at(step);
    const bool runs = noise.stalls_per_ns * noise.stall_ns < 0.4;
    misfits.push_back(runs ? noise.misfit(tails) : std::numeric_limits<double>::infinity());
  }
  const double good = 1.02 * std::ranges::min(misfits) + 1e-3;
  const auto is_good = [good](double misfit) { return misfit <= good; };
  const auto first = std::ranges::find_if(misfits, is_good);
  const auto end = std::find_if_not(first, misfits.end(), is_good);
  noise.*knob.field =
      value_at(static_cast<double>(first - misfits.begin() + end - 1 - misfits.begin()) / 2);
}

}  // namespace

std::vector<Curve> tails_of(const std::vector<Curve>& curves, const std::vector<Curve>& rows) {
  std::vector<Curve> tails;
  for (const Curve& curve : curves) {
    if (!curve.is_latency() || curve.is_dma()) continue;
    for (std::size_t kind = 0; kind < kTailPercentiles.size(); ++kind) {
      Curve tail = curve;
      tail.percentile = kTailPercentiles[kind];
      tail.samples.clear();
      for (const Sample& median : curve.samples) {
        Sample sample{.bytes = median.bytes,
                      .ns = median.tails_ns[kind],
                      .held_out = median.held_out,
                      .median_ns = median.ns};
        const auto row = std::ranges::find_if(rows, [&](const Curve& each) {
          return each.percentile == tail.percentile && is_same_test(each.test, curve.test) &&
                 each.samples.front().bytes == median.bytes;
        });
        if (row != rows.end()) {
          sample.ns = row->samples.front().ns;
          sample.held_out = row->samples.front().held_out;
        }
        // With few iterations, perftest prints its maximum for a percentile.
        const bool is_percentile =
            median.iterations == 0 ||
            static_cast<double>(median.iterations) * (100 - tail.percentile) >= 499;
        if (is_percentile && sample.bytes <= kLargestTailSize && sample.ns > 1.02 * median.ns)
          tail.samples.push_back(sample);
      }
      if (!tail.samples.empty()) tails.push_back(std::move(tail));
    }
  }
  return tails;
}

void fit_noise(Design& design, const std::vector<SampleRef>& tails) {
  if (tails.empty()) return;
  const CpuParams cpu = design.params().common.host.cpu;
  const Noise stated{to_ns(cpu.jitter), static_cast<double>(cpu.stalls.rate) / 1e9,
                     to_ns(cpu.stalls.time)};
  const auto fit_from = [&](Noise noise, std::size_t free_knobs) {
    for (int round = 0; round < 4; ++round) {
      for (const NoiseKnob& knob : kNoiseKnobs) {
        if (design.basis_of(knob.key) == Basis::pinned) {
          noise.*knob.field = stated.*knob.field;
        } else if (&knob < kNoiseKnobs.data() + free_knobs) {
          search(noise, knob, tails);
        }
      }
    }
    return noise;
  };
  Noise best = fit_from({}, 1);
  const auto consider = [&](const Noise& other, double margin) {
    if (other.misfit(tails) < margin * best.misfit(tails)) best = other;
  };
  // Stalls that show at 99.9% and not at 99% hit anything from 0.1% to 1% of the iterations. So the
  // rate stays in the middle of that, unless another fits clearly better.
  const SampleRef middle = tails[tails.size() / 4];
  const int cores = cores_in(*middle.curve);
  const double usual_rate = std::sqrt(0.001 * 0.01) / (cores * cores * middle.sample->median_ns);
  consider(fit_from({.stalls_per_ns = usual_rate, .stall_ns = 1e4}, 2), 0.9);
  const double assumed_rate = best.stalls_per_ns;
  for (const double rate : {1e-7, 1e-6, 1e-5})
    consider(fit_from({.stalls_per_ns = rate, .stall_ns = 1e4}, 3), 0.7);

  design.set("host.jitter", fmt::format("{:.1f}ns", best.jitter_ns), Basis::fitted);
  design.set("host.stall_rate", fmt::format("{:.0f}Hz", best.stalls_per_ns * 1e9),
             best.stalls_per_ns == assumed_rate ? Basis::undetermined : Basis::fitted,
             best.stalls_per_ns == assumed_rate ? "other values fit as well" : "");
  design.set("host.stall_time", fmt::format("{:.0f}ns", best.stall_ns), Basis::fitted);
}

double median_shift_ns(const Design& design, const Curve& curve) {
  if (!curve.is_latency() || curve.is_dma() || curve.test.events) return 0;
  const int cores = cores_in(curve);
  return to_ns(design.params().common.host.cpu.jitter) * median_jitter(cores) / cores;
}

}  // namespace pvrdma::sim
