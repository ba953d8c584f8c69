#include "sim/report/captions.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "model/core/quantity.h"

namespace pvrdma::sim {
namespace {

constexpr std::string_view kPredictionLabel = " (a prediction: no such hardware was measured)";

}  // namespace

std::string title_of(const Result& result) {
  return fmt::format("{}, {}{}", result.flow, format_quantity(result.bytes, Unit::size),
                     result.load && result.load->saturated ? " (saturated)" : "");
}

std::string title_of(const SweepReport& sweep, const SweepReport::Point& point) {
  std::vector<std::string> parts;
  parts.reserve(sweep.keys.size());
  for (std::size_t i = 0; i < sweep.keys.size(); ++i) {
    parts.push_back(sweep.keys[i] + "=" + point.values[i]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string conditions_of(const Report& report) {
  return fmt::format("Preset {}{}, slice {}, seed {}", report.preset,
                     report.prediction ? kPredictionLabel : "", report.slice, report.seed);
}

std::string conditions_of(const SweepReport& sweep) {
  std::set<std::string> measured;
  std::set<std::string> predicted;
  std::set<std::string> slices;
  std::set<std::uint64_t> seeds;
  for (const SweepReport::Point& point : sweep.points) {
    (point.report.prediction ? predicted : measured).insert(point.report.preset);
    slices.insert(point.report.slice);
    seeds.insert(point.report.seed);
  }
  return fmt::format("Preset {}{}{}{}, slice {}, seed {}", fmt::join(predicted, " / "),
                     predicted.empty() ? "" : kPredictionLabel,
                     predicted.empty() || measured.empty() ? "" : " and ",
                     fmt::join(measured, " / "), fmt::join(slices, " / "), fmt::join(seeds, " / "));
}

std::string baseline_of(const Explanation& explanation) {
  return fmt::format("{}: {} is {:.3f} {}, with a spread of {:.2f}% over {} seeds",
                     title_of(explanation.baseline.outcome.results.at(explanation.result)),
                     explanation.metric, explanation.figure, explanation.unit,
                     100 * explanation.spread / explanation.figure, explanation.seeds);
}

std::string describe(const Failure& failure) {
  if (failure.at == 0) return fmt::format("{}: {}", failure.kind, failure.message);
  return fmt::format("{} at {:.3f} ns: {}", failure.kind, to_ns(failure.at), failure.message);
}

}  // namespace pvrdma::sim
