#include "sim/calibrate/load_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <string>

#include "model/core/quantity.h"
#include "sim/calibrate/guesses.h"
#include "sim/calibrate/least_squares.h"

namespace pvrdma::sim {
namespace {

/// A limit is looked for only if a sample that it can move is this far off.
constexpr double kWorthFitting = 0.025;
/// It is kept if it leaves at most this share of the misfit.
constexpr double kWorthKeeping = 0.8;
constexpr std::size_t kMostSamplesSearched = 8;
constexpr std::uint64_t kLargestSearchedSize = 1 << 16;

using Applies = std::function<bool(SampleRef)>;

struct LimitKnob {
  const char* key = "";
  std::optional<Unit> unit;  ///< Nothing for a percentage.
  double lowest = 0;
  double highest = 0;
  Applies applies;

  std::string text_of(double value) const {
    if (!unit) return format_fraction(std::round(value) / 100);
    // Three digits, which is more than a measurement holds.
    const double step = std::max(1.0, std::pow(10, std::floor(std::log10(value)) - 2));
    return format_quantity(static_cast<std::uint64_t>(std::round(value / step) * step), *unit);
  }
};

std::vector<LimitKnob> limit_knobs() {
  const auto named = [](SampleRef ref, const char* name) { return ref.curve->test.name == name; };
  const auto one_way = [](SampleRef ref) {
    return !ref.curve->test.loopback && !ref.curve->test.bidirectional;
  };
  const auto knee_of = [=](const char* name) {
    return [=](SampleRef ref) {
      return named(ref, name) && one_way(ref) && !ref.curve->is_loaded() && !is_on_plateau(ref);
    };
  };
  const Applies shallow = [](SampleRef ref) {
    return ref.curve->is_shallow() && ref.sample->bytes <= 1024;
  };
  const Applies atomics = [=](SampleRef ref) {
    return named(ref, "atomic_bw") && ref.curve->test.qps > 1U;
  };
  const Applies one_address = [=](SampleRef ref) {
    const LoadShape& shape = ref.curve->test.shape;
    return atomics(ref) && shape.access != Access::sequential && shape.working_set != 0 &&
           shape.working_set <= 4096;
  };
  const Applies loaded = [=](SampleRef ref) {
    return ref.curve->is_loaded() && !named(ref, "atomic_bw");
  };
  const Applies unqueued = [=](SampleRef ref) {
    return loaded(ref) && ref.curve->test.tx_depth == 1U;
  };
  const Applies few_qps = [=](SampleRef ref) {
    return loaded(ref) && !unqueued(ref) && ref.curve->test.qps <= 64U;
  };
  const Applies deep_reads = [=](SampleRef ref) {
    return loaded(ref) && named(ref, "read_bw") && ref.curve->test.shape.window == 0;
  };
  const Applies many_qps = [=](SampleRef ref) { return loaded(ref) && ref.curve->test.qps > 64U; };
  constexpr double kNs = kNanosecond;
  return {
      {"qp.push_interval", Unit::time, 50 * kNs, 800 * kNs, shallow},
      {"qp.write_time", Unit::time, 5 * kNs, 2000 * kNs, knee_of("write_bw")},
      {"qp.send_time", Unit::time, 5 * kNs, 2000 * kNs, knee_of("send_bw")},
      {"qp.read_time", Unit::time, 5 * kNs, 2000 * kNs, knee_of("read_bw")},
      {"qp.read_rate", Unit::bit_rate, 1e10, 8e11, knee_of("read_bw")},
      {"qp.read_speedup",
       {},
       100,
       250,
       [=](SampleRef ref) {
         return named(ref, "read_bw") && !one_way(ref) && !ref.curve->is_loaded();
       }},
      {"qp.datapath_speedup",
       {},
       100,
       250,
       [=](SampleRef ref) {
         return !named(ref, "read_bw") && !one_way(ref) && !is_on_plateau(ref) &&
                !ref.curve->is_loaded();
       }},
      {"pcie.latency", Unit::time, 50 * kNs, 800 * kNs, one_address},
      {"link.delay", Unit::time, 5 * kNs, 5000 * kNs, unqueued},
      {"qp.atomic_time", Unit::time, 2 * kNs, 2000 * kNs, one_address},
      {"qp.atomic_locks", Unit::count, 1, 256,
       [=](SampleRef ref) { return atomics(ref) && !one_address(ref); }},
      {"qp.rx_interval", Unit::time, 1 * kNs, 100 * kNs, few_qps},
      {"qp.wqe_entries", Unit::count, 256, 65536, deep_reads},
      {"qp.cache_entries", Unit::count, 16, 16384, many_qps},
      {"qp.context_size", Unit::size, 32, 512, many_qps},
  };
}

class LimitSearch {
 public:
  LimitSearch(const LimitKnob& knob, const std::vector<SampleRef>& all, const ChildLimits& limits)
      : knob_(knob), limits_(limits) {
    std::vector<SampleRef> moved;
    std::ranges::copy_if(all, std::back_inserter(moved), [&knob](SampleRef ref) {
      return !ref.curve->is_latency() && !ref.curve->is_dma() &&
             ref.sample->bytes <= kLargestSearchedSize && knob.applies(ref);
    });
    const std::size_t kept = std::min(moved.size(), kMostSamplesSearched);
    for (std::size_t i = 0; i < kept; ++i) samples_.push_back(moved[i * moved.size() / kept]);
  }

  /// Changes the design only for a clearly better fit.
  bool improve(Design& design) const {
    if (samples_.empty() || design.basis_of(knob_.key) == Basis::pinned) return false;
    const Vector before = errors_of(design);
    if (worst_size(before) < kWorthFitting) return false;
    Trial best{design,
               (design.basis_of(knob_.key) == Basis::fitted ? 1 : kWorthKeeping) * misfit(before)};
    scan(design, best);
    for (const Design& other : trades_of(design)) scan(other, best);
    if (best.design.has_values_of(design)) return false;
    design = std::move(best.design);
    return true;
  }

 private:
  struct Trial {
    Design design;
    double misfit = 0;
  };

  Vector errors_of(const Design& design) const {
    return errors_in_full(samples_, design.settings(), limits_);
  }

  /// The design with other values of what this knob trades against, which one at a time would miss.
  std::vector<Design> trades_of(const Design& design) const {
    std::vector<Design> designs;
    const auto offer = [&](const char* key, const std::string& text) {
      Design other = design;
      other.set(key, text, Basis::fitted);
      if (!other.has_values_of(design)) designs.push_back(std::move(other));
    };
    const std::string_view key = knob_.key;
    if (key == "qp.read_rate") offer("qp.read_time", "0ns");
    if (key == "qp.cache_entries" && design.basis_of(knob_.key) != Basis::fitted) {
      for (const char* size : {"64B", "128B"}) offer("qp.context_size", size);
    }
    // One QP may be slower than the port, which a time for each message would then add to.
    const bool is_per_message =
        key == "qp.write_time" || key == "qp.send_time" || key == "qp.read_time";
    if (is_per_message && design.params().common.adapter.qp.send_rate == 0 && peak_gbps() > 0) {
      offer("qp.send_rate", fmt::format("{:.1f}Gbps", peak_gbps() + 0.05));
      // The bus then no longer has to explain the peak.
      if (!designs.empty() &&
          design.params().common.host.pcie.overhead() > parse_fraction(kUsualLinkOverhead))
        designs.back().set("pcie.link_overhead", kUsualLinkOverhead, Basis::start);
    }
    return designs;
  }

  double peak_gbps() const {
    double peak = 0;
    for (const SampleRef ref : samples_) {
      for (const Sample& sample : ref.curve->samples) {
        if (!sample.held_out && sample.bytes >= kLargestSearchedSize)
          peak = std::max(peak, sample.gbps());
      }
    }
    return peak;
  }

  /// A coarse grid of ratios, then ever finer steps around the best of it.
  void scan(const Design& from, Trial& best) const {
    constexpr int kCoarseSteps = 6;
    constexpr int kRefinements = 4;
    double centre = 0;
    double least = INFINITY;
    const auto attempt = [&](double value) {
      if (value < knob_.lowest * 0.99 || value > knob_.highest * 1.01) return;
      Design design = from;
      design.set(knob_.key, knob_.text_of(value), Basis::fitted);
      const double cost = misfit(errors_of(design));
      if (cost >= least) return;
      least = cost;
      centre = value;
      if (cost < best.misfit) best = {std::move(design), cost};
    };
    double ratio = std::pow(knob_.highest / knob_.lowest, 1.0 / kCoarseSteps);
    for (int step = 0; step <= kCoarseSteps; ++step) attempt(knob_.lowest * std::pow(ratio, step));
    for (int round = 0; round < kRefinements; ++round) {
      ratio = std::sqrt(ratio);
      const double around = centre;
      attempt(around / ratio);
      if (centre == around) attempt(around * ratio);
    }
  }

  const LimitKnob& knob_;
  const ChildLimits& limits_;
  std::vector<SampleRef> samples_;
};

double median_of(Vector values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

bool fit_limits(Design& design, const std::vector<SampleRef>& samples, const ChildLimits& limits) {
  bool changed = false;
  for (const LimitKnob& knob : limit_knobs())
    changed |= LimitSearch(knob, samples, limits).improve(design);
  return changed;
}

void assume_read_cost(Design& design, const std::vector<SampleRef>& samples) {
  constexpr Time kBeyondAWrite = 50 * kNanosecond;
  const auto shows_it = [](SampleRef ref) {
    const TestSpec& test = ref.curve->test;
    return test.name == "read_bw" && !test.loopback && !is_on_plateau(ref);
  };
  const auto is_verbs = [](SampleRef ref) {
    return !ref.curve->is_dma() && !ref.curve->is_loaded();
  };
  const QpParams qp = design.params().common.adapter.qp;
  if (std::ranges::any_of(samples, shows_it) || std::ranges::none_of(samples, is_verbs) ||
      qp.read_time != 0)
    return;
  design.set("qp.read_time", format_quantity(qp.write_time + kBeyondAWrite, Unit::time),
             Basis::assumed, "50 ns beyond a WRITE, as on ConnectX-3 and ConnectX-7");
}

bool is_on_plateau(SampleRef ref) {
  const Curve& curve = *ref.curve;
  return !curve.is_latency() && !curve.is_dma() && ref.sample->bytes <= 256;
}

void fit_host_cost(Curve& curve, const Design& design, const ChildLimits& limits) {
  std::vector<SampleRef> plateau;
  for (const Sample& sample : curve.samples) {
    if (!sample.held_out && is_on_plateau({&curve, &sample})) plateau.push_back({&curve, &sample});
  }
  LoadShape& shape = curve.test.shape;
  // Atomics and short queues wait for the adapter, whatever the program does.
  const bool is_deep = curve.test.tx_depth.value_or(128) >= 32 && shape.window == 0;
  if (plateau.empty() || shape.host_cost != 0 || !is_deep || curve.test.name == "atomic_bw" ||
      curve.is_loaded())
    return;
  if (median_of(errors_in_full(plateau, design.settings(), limits)) > -kWorthFitting) return;

  // With a cost so high that the core is surely the limit, the rest of the core's time shows.
  Vector measured;
  for (const SampleRef ref : plateau) measured.push_back(ref.sample->ns);
  const double wanted = median_of(measured);
  const double probe = std::min(wanted, 1e6);
  shape.host_cost = static_cast<Time>(probe) * kNanosecond;
  const double excess = median_of(model_in_full(plateau, design.settings(), limits)) - wanted;
  shape.host_cost =
      static_cast<Time>(std::max(std::round(std::floor(probe) - excess), 0.0)) * kNanosecond;
}

}  // namespace pvrdma::sim
