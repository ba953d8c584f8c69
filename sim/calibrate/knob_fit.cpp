#include "sim/calibrate/knob_fit.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace pvrdma::sim {
namespace {

/// Whether a stream takes longer to reach its steady state than a short run lasts.
bool settles_slowly(const Curve& curve, const SystemParams& params) {
  return !curve.is_latency() &&
         (curve.test.bidirectional || round_trip_ns(curve.test, params) > 10e3);
}

}  // namespace

KnobFit::KnobFit(const Design& start, const std::vector<SampleRef>& samples,
                 const ChildLimits& limits)
    : samples_(samples), limits_(limits), whole_per_short_(samples.size(), 1) {
  const bool sleeps = std::ranges::any_of(samples, [](auto r) { return r.curve->test.events; });
  for (const Knob& knob : all_knobs()) {
    if (start.basis_of(knob.key) == Basis::pinned) continue;
    if (!sleeps && knob.key == std::string_view("host.wakeup")) continue;
    knobs_.push_back(knob);
    expected_.push_back(knob.number_of(start.text_of(knob.key)));
    // A change of the usual size would be lost in a very long time.
    if (knob.kind == Knob::Kind::time) {
      knobs_.back().spread = std::max(knob.spread, expected_.back() / 20);
    }
  }
  const SystemParams params = start.params();
  const auto is_slow = [&params](SampleRef ref) { return settles_slowly(*ref.curve, params); };
  if (std::ranges::any_of(samples, is_slow)) learn_from_whole_runs(start);
}

Fitted KnobFit::fit(const Design& design, int most_rounds) const {
  FitProblem problem{
      .residuals = [&](const Vector& x) { return residuals(design, x); },
      .jacobian = [&](const Vector& x, const Vector& r) { return jacobian(design, x, r); }};
  Vector start;
  for (std::size_t j = 0; j < knobs_.size(); ++j) {
    const Knob& knob = knobs_[j];
    problem.lower.push_back(scaled(j, knob.lowest));
    problem.upper.push_back(scaled(j, knob.highest));
    start.push_back(
        scaled(j, std::clamp(knob.number_of(design.text_of(knob.key)), knob.lowest, knob.highest)));
  }
  FitState state = minimise(problem, start, most_rounds);
  return {turned(design, state.x), std::move(state)};
}

void KnobFit::learn_from_whole_runs(const Design& design) {
  constexpr std::uint64_t kLargestBatched = 4096;
  const SystemParams params = design.params();
  std::vector<SampleRef> streams;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const auto [curve, sample] = samples_[i];
    const bool batches = !curve->is_latency() && sample->bytes <= kLargestBatched;
    if (!batches && !settles_slowly(*curve, params)) continue;
    streams.push_back(samples_[i]);
    places.push_back(i);
  }
  if (streams.empty()) return;
  const Vector whole = model_in_full(streams, design.settings(), limits_);
  const Vector brief = model_quickly(streams, {design.settings()}, limits_).front();
  for (std::size_t i = 0; i < places.size(); ++i) whole_per_short_[places[i]] = whole[i] / brief[i];
}

Design KnobFit::judged(Fitted fitted) const {
  const auto& [x, errors, cost] = fitted.state;
  const double noise = std::max(0.015, median_size(errors));
  const std::vector<Vector> slopes = jacobian(fitted.design, x, errors);
  for (std::size_t j = 0; j < knobs_.size(); ++j) {
    const double enough = std::clamp(number(j, x[j]) / 10 / knobs_[j].spread, 0.25, 0.5);
    if (leeway(slopes, j, noise) < enough) continue;
    const bool felt = std::ranges::any_of(slopes[j], [](double slope) { return slope != 0; });
    fitted.design.set(knobs_[j].key, knobs_[j].text_of(number(j, x[j])), Basis::undetermined,
                      felt ? "other values fit as well" : "no measurement depends on it");
  }
  return std::move(fitted.design);
}

Design KnobFit::turned(Design design, const Vector& x) const {
  for (std::size_t j = 0; j < x.size(); ++j) {
    design.set(knobs_[j].key, knobs_[j].text_of(number(j, x[j])), Basis::fitted);
  }
  return design;
}

Vector KnobFit::residuals(const Design& design, const Vector& x) const {
  Vector errors = model_quickly(samples_, {turned(design, x).settings()}, limits_).front();
  for (std::size_t i = 0; i < errors.size(); ++i)
    errors[i] = errors[i] * whole_per_short_[i] / samples_[i].sample->ns - 1;
  return errors;
}

/// Neighbouring sizes with the same modelled time for each message, or for each byte, meet the
/// same limit. Only the first of them is simulated, and the others take its relative change.
std::vector<Vector> KnobFit::jacobian(const Design& design, const Vector& x,
                                      const Vector& errors) const {
  std::vector<SampleRef> anchors;
  std::vector<std::size_t> anchor_of;
  Sample last;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const auto [curve, sample] = samples_[i];
    const Sample modelled{.bytes = sample->bytes, .ns = sample->ns * (1 + errors[i])};
    const auto alike = [](double a, double b) { return std::abs(a / b - 1) < 0.03; };
    if (anchors.empty() || anchors.back().curve != curve ||
        !(alike(modelled.ns, last.ns) || alike(modelled.gbps(), last.gbps()))) {
      anchors.push_back(samples_[i]);
      last = modelled;
    }
    anchor_of.push_back(anchors.size() - 1);
  }

  // The step is long so that the slice's clock edges do not show in the slope.
  constexpr double kStep = 0.5;
  std::vector<std::vector<Setting>> trials;
  Vector steps;
  for (std::size_t j = 0; j < x.size(); ++j) {
    steps.push_back(number(j, x[j] + kStep) <= knobs_[j].highest ? kStep : -kStep);
    Vector moved = x;
    moved[j] += steps[j];
    trials.push_back(turned(design, moved).settings());
  }
  trials.push_back(turned(design, x).settings());
  const std::vector<Vector> figures = model_quickly(anchors, trials, limits_);

  const double cycle_ns = 1e9 / static_cast<double>(design.params().common.adapter.slice.clock);
  std::vector<Vector> columns(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) {
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const double before = figures.back()[anchor_of[i]];
      const double change = figures[j][anchor_of[i]] / before - 1;
      const double jitter = samples_[i].curve->is_latency() ? 1.01 * cycle_ns / before : 0;
      const bool is_felt = std::abs(change) > std::max(jitter, 0.001);
      columns[j].push_back(is_felt ? (1 + errors[i]) * change / steps[j] : 0);
    }
  }
  return columns;
}

}  // namespace pvrdma::sim
