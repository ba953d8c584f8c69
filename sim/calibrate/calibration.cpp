#include "sim/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sim/calibrate/batch.h"
#include "sim/calibrate/guesses.h"
#include "sim/calibrate/knob_fit.h"
#include "sim/calibrate/restarts.h"

namespace pvrdma::sim {
namespace {

constexpr int kFirstRounds = 5;
constexpr int kTrialRounds = 2;
constexpr int kLastRounds = 4;
/// A less likely design has to have less than this share of the misfit.
constexpr double kClearlyBetter = 0.7;

/// Fits under each alternative in turn, and returns the best. `progress` is told the share done.
Design fit_alternatives(const StartingPoint& from, const std::vector<SampleRef>& samples,
                        const ChildLimits& limits, const std::function<void(double)>& progress) {
  KnobFit knobs(from.guess, samples, limits);
  const std::vector<Alternative> others = alternatives(from.start, samples);

  Fitted best = knobs.fit(from.guess, kFirstRounds);
  std::optional<Fitted> second;
  for (std::size_t i = 0; i < others.size() && !best.is_exact(); ++i) {
    progress(static_cast<double>(i + 1) / static_cast<double>(others.size() + 2));
    Design design = best.design;
    others[i].apply(design);
    if (design.has_values_of(best.design)) continue;
    Fitted other = knobs.fit(design, kTrialRounds);
    // One that is already close gets the rounds that the best has had.
    if (other.state.cost < 1.5 * best.state.cost && others[i].starts_afresh) {
      other = knobs.fit(other.design, kFirstRounds);
    }
    if (other.state.cost < others[i].margin * best.state.cost) std::swap(best, other);
    if (!second || other.state.cost < second->state.cost) second = std::move(other);
  }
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

/// A design, held against the samples in whole runs.
struct Checked {
  Design design;
  Vector errors;

  bool is_close() const { return worst_size(errors) < 0.01; }
};

Checked checked(Design design, const std::vector<SampleRef>& samples, const ChildLimits& limits) {
  Vector errors = errors_in_full(samples, design.settings(), limits);
  return {std::move(design), std::move(errors)};
}

/// An unlikely design may be one that cannot run, as when a cable is longer than the ACK timeout.
void unless_it_fails(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const SimulationFailed&) {  // NOLINT(bugprone-empty-catch)
    // What was found before it stands.
  }
}

/// The starting point that does best in a brief fit, if that is better than `best`.
std::optional<StartingPoint> better_start(StartingPoint leader, const Checked& best,
                                          const std::vector<SampleRef>& samples,
                                          const ChildLimits& limits) {
  const auto brief_fit = [&](const Design& guess) {
    return checked(KnobFit(guess, samples, limits).fit(guess, kTrialRounds).design, samples,
                   limits);
  };
  Checked lead = brief_fit(leader.guess);
  const auto try_each = [&](const std::vector<StartingPoint>& points,
                            double margin = kClearlyBetter) {
    double to_beat = margin * misfit(lead.errors);
    for (const StartingPoint& point : points) {
      if (lead.is_close()) return;
      unless_it_fails([&] {
        Checked tried = brief_fit(point.guess);
        if (misfit(tried.errors) >= to_beat) return;
        to_beat = misfit(tried.errors);
        lead = std::move(tried);
        leader = point;
      });
    }
  };
  // A low bandwidth is more often a slow bus than a long cable, unless a latency test shows one.
  const bool has_latency =
      std::ranges::any_of(samples, [](SampleRef ref) { return ref.curve->is_latency(); });
  if (has_latency) try_each(longer_delays(leader, samples, limits));
  try_each(other_bottlenecks(leader, samples));
  if (!has_latency) try_each(longer_delays(leader, samples, limits));
  try_each(other_pacing(leader), 1);
  return misfit(lead.errors) < misfit(best.errors) ? std::optional(leader) : std::nullopt;
}

}  // namespace

Design calibrate(const Design& start, const std::vector<SampleRef>& samples,
                 const ChildLimits& limits,
                 const std::function<void(std::size_t, std::size_t)>& progress) {
  // The first fit, the search for another start and the fit from there take a third each.
  const auto third = [&progress](int index) {
    return [&progress, index](double share) { progress(std::lround(100 * (index + share)), 300); };
  };
  StartingPoint from{start, first_guess(start, samples)};
  check_runnable(samples, from.guess.settings());
  const Checked first = checked(fit_alternatives(from, samples, limits, third(0)), samples, limits);
  if (first.is_close()) return first.design;

  third(1)(0);
  std::optional<Checked> retried;
  const auto consider = [&](Design design) {
    Checked tried = checked(std::move(design), samples, limits);
    if (misfit(tried.errors) < kClearlyBetter * misfit(retried.value_or(first).errors))
      retried = std::move(tried);
  };
  unless_it_fails([&] {
    Design roomy = first.design;
    lift_capacities(roomy);
    consider(std::move(roomy));
    if (retried && retried->is_close()) return;
    lift_capacities(from.start);
    lift_capacities(from.guess);
    if (const auto other = better_start(from, retried.value_or(first), samples, limits)) {
      consider(fit_alternatives(*other, samples, limits, third(2)));
    }
  });
  return retried ? with_needed_capacities(retried->design, start, samples, limits) : first.design;
}

}  // namespace pvrdma::sim
