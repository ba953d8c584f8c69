#include "sim/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>
#include <utility>

#include "sim/calibrate/guesses.h"
#include "sim/calibrate/knobs.h"
#include "sim/calibrate/least_squares.h"

namespace pvrdma::sim {
namespace {

struct Fitted {
  Design design;
  FitState state;

  double worst_error() const {
    const auto [least, most] = std::ranges::minmax(state.residuals);
    return std::max(-least, most);
  }
  bool is_exact() const { return worst_error() < 0.004; }
};

double median_size(Vector errors) {
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  return errors[errors.size() / 2];
}

/// Fits the knobs of a design, leaving the rest of it alone.
class KnobFit {
 public:
  KnobFit(const Design& start, const std::vector<SampleRef>& samples, const ChildLimits& limits)
      : samples_(samples), limits_(limits), whole_per_short_(samples.size(), 1) {
    const bool sleeps = std::ranges::any_of(samples, [](auto r) { return r.curve->test.events; });
    for (const Knob& knob : all_knobs()) {
      if (start.basis_of(knob.key) == Basis::pinned) continue;
      if (!sleeps && knob.key == std::string_view("host.wakeup")) continue;
      knobs_.push_back(knob);
      expected_.push_back(knob.number_of(start.text_of(knob.key)));
    }
  }

  Fitted fit(const Design& design, int most_rounds) const {
    FitProblem problem{
        .residuals = [&](const Vector& x) { return residuals(design, x); },
        .jacobian = [&](const Vector& x, const Vector& r) { return jacobian(design, x, r); }};
    Vector start;
    for (std::size_t j = 0; j < knobs_.size(); ++j) {
      const Knob& knob = knobs_[j];
      problem.lower.push_back(scaled(j, knob.lowest));
      problem.upper.push_back(scaled(j, knob.highest));
      start.push_back(scaled(
          j, std::clamp(knob.number_of(design.text_of(knob.key)), knob.lowest, knob.highest)));
    }
    FitState state = minimise(problem, start, most_rounds);
    return {turned(design, state.x), std::move(state)};
  }

  /// Short streams of small messages miss some of the batching of long ones. From here on the fit
  /// allows for what they miss near this design.
  void learn_from_whole_runs(const Design& design) {
    constexpr std::uint64_t kLargestBatched = 4096;
    std::vector<SampleRef> streams;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      if (samples_[i].curve->is_latency() || samples_[i].sample->bytes > kLargestBatched) continue;
      streams.push_back(samples_[i]);
      places.push_back(i);
    }
    if (streams.empty()) return;
    const Vector whole = model_in_full(streams, design.settings(), limits_);
    const Vector brief = model_quickly(streams, {design.settings()}, limits_).front();
    for (std::size_t i = 0; i < places.size(); ++i)
      whole_per_short_[places[i]] = whole[i] / brief[i];
  }

  /// A knob is determined if the data hold it to a quarter of its spread or a tenth of its value.
  Design judged(Fitted fitted) const {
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

 private:
  double scaled(std::size_t j, double value) const {
    return (value - expected_[j]) / knobs_[j].spread;
  }
  double number(std::size_t j, double x) const { return expected_[j] + x * knobs_[j].spread; }

  Design turned(Design design, const Vector& x) const {
    for (std::size_t j = 0; j < x.size(); ++j) {
      design.set(knobs_[j].key, knobs_[j].text_of(number(j, x[j])), Basis::fitted);
    }
    return design;
  }

  Vector residuals(const Design& design, const Vector& x) const {
    Vector errors = model_quickly(samples_, {turned(design, x).settings()}, limits_).front();
    for (std::size_t i = 0; i < errors.size(); ++i)
      errors[i] = errors[i] * whole_per_short_[i] / samples_[i].sample->ns - 1;
    return errors;
  }

  /// Neighbouring sizes with the same modelled time for each message, or for each byte, meet the
  /// same limit. Only the first of them is simulated, and the others take its relative change.
  std::vector<Vector> jacobian(const Design& design, const Vector& x, const Vector& errors) const {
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

  const std::vector<SampleRef>& samples_;
  const ChildLimits& limits_;
  std::vector<Knob> knobs_;
  Vector expected_;
  Vector whole_per_short_;
};

bool have_same_values(const Design& a, const Design& b) {
  return a.params().echo() == b.params().echo();
}

}  // namespace

Design calibrate(const Design& start, const std::vector<SampleRef>& samples,
                 const ChildLimits& limits,
                 const std::function<void(std::size_t, std::size_t)>& progress) {
  constexpr int kFirstRounds = 5;
  constexpr int kTrialRounds = 2;
  constexpr int kLastRounds = 4;
  const Design guess = first_guess(start, samples);
  check_runnable(samples, guess.settings());
  KnobFit knobs(guess, samples, limits);
  const std::vector<Alternative> others = alternatives(start, samples);

  Fitted best = knobs.fit(guess, kFirstRounds);
  std::optional<Fitted> second;
  for (std::size_t i = 0; i < others.size() && !best.is_exact(); ++i) {
    progress(i + 1, others.size() + 2);
    Design design = best.design;
    others[i].apply(design);
    if (have_same_values(design, best.design)) continue;
    Fitted other = knobs.fit(design, kTrialRounds);
    // One that is already close gets the rounds that the best has had.
    if (other.state.cost < 1.5 * best.state.cost && others[i].starts_afresh) {
      other = knobs.fit(other.design, kFirstRounds);
    }
    if (other.state.cost < others[i].margin * best.state.cost) std::swap(best, other);
    if (!second || other.state.cost < second->state.cost) second = std::move(other);
  }
  progress(others.size() + 1, others.size() + 2);
  knobs.learn_from_whole_runs(best.design);
  best = knobs.fit(best.design, kLastRounds);
  // Where the data are this precise, the error of the short runs can decide between two designs.
  constexpr double kPrecise = 0.002;
  constexpr double kCloseSecond = 4;
  if (second && !best.is_exact() && median_size(best.state.residuals) < kPrecise &&
      second->state.cost < kCloseSecond * best.state.cost) {
    KnobFit others_knobs = knobs;
    others_knobs.learn_from_whole_runs(second->design);
    Fitted other = others_knobs.fit(second->design, kLastRounds);
    if (other.worst_error() < best.worst_error() / 2) return others_knobs.judged(std::move(other));
  }
  return knobs.judged(std::move(best));
}

}  // namespace pvrdma::sim
