#include "sim/calibrate/restarts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "model/core/quantity.h"
#include "sim/calibrate/guesses.h"
#include "sim/calibrate/knobs.h"
#include "sim/calibrate/least_squares.h"

namespace pvrdma::sim {
namespace {

/// A size or a count that is better higher, or a time that is better lower.
struct Capacity {
  const char* key = "";
  Unit unit = Unit::count;
  std::uint64_t ample = 0;

  std::uint64_t value_in(const Design& design) const {
    return parse_quantity(design.text_of(key), unit);
  }
  bool is_short(std::uint64_t value) const {
    return unit == Unit::time ? value > ample : value < ample;
  }
  std::uint64_t twice(std::uint64_t value) const {
    return unit == Unit::time ? value / 2 : value * 2;
  }
};

constexpr std::array kCapacities{
    Capacity{"dma.tlb_entries", Unit::count, 1 << 20},
    Capacity{"qp.cache_entries", Unit::count, 1 << 16},
    Capacity{"pcie.tags", Unit::count, 1024},
    Capacity{"qp.wqe_prefetch", Unit::count, 256},
    Capacity{"qp.tx_buffer", Unit::size, 1 << 18},
    Capacity{"qp.rx_buffer", Unit::size, 1 << 20},
    Capacity{"qp.packet_interval", Unit::time, 2 * kNanosecond},
    Capacity{"qp.rx_interval", Unit::time, kNanosecond},
};

/// The smallest size of each latency test or, if there is none, of each bandwidth test.
std::vector<SampleRef> smallest_sizes(const std::vector<SampleRef>& samples) {
  std::vector<SampleRef> smallest;
  for (const SampleRef ref : samples) {
    if (smallest.empty() || smallest.back().curve != ref.curve) smallest.push_back(ref);
  }
  const auto is_stream = [](SampleRef ref) { return !ref.curve->is_latency(); };
  if (!std::ranges::all_of(smallest, is_stream)) std::erase_if(smallest, is_stream);
  return smallest;
}

/// The least time to add to a knob for one of the samples that depend on it to be met.
double missing_ns(const Knob& knob, const Design& design, const std::vector<SampleRef>& samples,
                  const ChildLimits& limits) {
  // Long enough for the delay to be what limits a stream.
  constexpr double kProbeNs = 50e3;
  const double now = knob.number_of(design.text_of(knob.key));
  std::vector<std::vector<Setting>> trials;
  for (const double added : {kProbeNs, 2 * kProbeNs}) {
    trials.push_back(design.settings());
    trials.back().push_back({knob.key, knob.text_of(now + added)});
  }
  const auto figures = model_quickly(samples, trials, limits);
  std::vector<double> missing;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double rise = figures[1][i] - figures[0][i];
    if (rise < 0.01 * figures[0][i]) continue;
    missing.push_back(kProbeNs * (1 + (samples[i].sample->ns - figures[0][i]) / rise));
  }
  return missing.empty() ? 0 : std::ranges::min(missing);
}

/// The first guess charges the rate of small messages to the adapter, but a long round trip or a
/// slow bus also lowers it.
StartingPoint without_pacing(StartingPoint point) {
  for (const char* key : {"qp.request_interval", "dma.request_interval"}) {
    point.guess.set(key, point.start.text_of(key), Basis::start);
  }
  return point;
}

void lift(Design& design, const Capacity& capacity, std::uint64_t value) {
  design.set(capacity.key, format_quantity(value, capacity.unit), Basis::assumed,
             "the usual value cannot reach the measured rate");
}

/// Whether a sample is clearly further from its measurement than it was `before`.
bool is_worse(double error, double before) { return std::abs(error) > std::abs(before) + 0.005; }

/// More of a capacity can overshoot some samples by more than it gains on others.
bool fits_as_well(const std::vector<double>& errors, const std::vector<double>& before) {
  return std::ranges::equal(errors, before, std::not_fn(is_worse)) ||
         misfit(errors) <= misfit(before);
}

}  // namespace

std::vector<StartingPoint> longer_delays(const StartingPoint& from,
                                         const std::vector<SampleRef>& samples,
                                         const ChildLimits& limits) {
  // A fit goes this many spreads by itself.
  constexpr double kWithinReach = 10;
  constexpr std::array<std::string_view, 4> kDelays{"link.delay", "pcie.latency", "qp.rx_latency",
                                                    "host.wakeup"};
  const std::vector<SampleRef> smallest = smallest_sizes(samples);
  const StartingPoint unpaced = without_pacing(from);
  std::vector<StartingPoint> points;
  for (const std::string_view key : kDelays) {
    const Knob& knob = *std::ranges::find(all_knobs(), key, &Knob::key);
    if (from.start.basis_of(knob.key) == Basis::pinned) continue;
    // Any long delay can throttle a stream, and only a cable is a likely one.
    if (!smallest.front().curve->is_latency() && key != "link.delay") continue;
    const double missing = missing_ns(knob, unpaced.guess, smallest, limits);
    if (missing < kWithinReach * knob.spread) continue;
    const std::string text = knob.text_of(knob.number_of(from.guess.text_of(knob.key)) + missing);
    points.emplace_back(unpaced).set(knob.key, text, Basis::start);
    if (!from.guess.has_values_of(unpaced.guess)) {
      points.emplace_back(from).set(knob.key, text, Basis::start);
    }
  }
  return points;
}

std::vector<StartingPoint> other_bottlenecks(const StartingPoint& from,
                                             const std::vector<SampleRef>& samples) {
  std::vector<StartingPoint> points;
  for (Design& guess : unusual_bottlenecks(from.guess, samples)) {
    StartingPoint point{from.start, std::move(guess)};
    for (const char* key : {"pcie.gen", "pcie.lanes"}) {
      point.start.set(key, point.guess.text_of(key), Basis::start);
    }
    points.push_back(std::move(point));
  }
  return points;
}

std::vector<StartingPoint> other_pacing(const StartingPoint& from) {
  StartingPoint unpaced = without_pacing(from);
  if (unpaced.guess.has_values_of(from.guess)) return {};
  return {std::move(unpaced)};
}

void lift_capacities(Design& design) {
  for (const Capacity& capacity : kCapacities) {
    if (capacity.is_short(capacity.value_in(design))) lift(design, capacity, capacity.ample);
  }
}

Design with_needed_capacities(Design lifted, const Design& start,
                              const std::vector<SampleRef>& samples, const ChildLimits& limits) {
  Design plain = lifted;
  for (const Capacity& capacity : kCapacities) plain.restore(capacity.key, start);
  const std::vector<double> with = errors_in_full(samples, lifted.settings(), limits);
  const std::vector<double> without = errors_in_full(samples, plain.settings(), limits);
  if (fits_as_well(without, with)) return plain;
  std::vector<SampleRef> moved;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (is_worse(without[i], with[i]) || is_worse(with[i], without[i])) moved.push_back(samples[i]);
  }

  const std::vector<double> wanted = errors_in_full(moved, lifted.settings(), limits);
  for (const Capacity& capacity : kCapacities) {
    Design trial = lifted;
    trial.restore(capacity.key, start);
    for (std::uint64_t value = capacity.value_in(trial); capacity.is_short(value);) {
      if (fits_as_well(errors_in_full(moved, trial.settings(), limits), wanted)) {
        lifted = std::move(trial);
        break;
      }
      if (trial.basis_of(capacity.key) == Basis::pinned) break;
      value = capacity.twice(value);
      lift(trial, capacity, value);
    }
  }
  return lifted;
}

}  // namespace pvrdma::sim
