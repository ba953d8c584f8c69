#include "sim/report/captions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "model/core/quantity.h"
#include "posix/shell_line.h"

namespace pvrdma::sim {
namespace {

/// A preset's name, and how many of its runs are predictions.
std::string labelled(const std::string& preset, std::size_t predictions, std::size_t runs) {
  if (predictions == 0) return preset;
  const std::string part =
      predictions == runs ? "" : fmt::format(" at {} of {} points", predictions, runs);
  return fmt::format("{} (a prediction{}: not measured on hardware)", preset, part);
}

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
  return fmt::format("Preset {}, slice {}, seed {}{}{}",
                     labelled(report.preset, report.prediction ? 1 : 0, 1), report.slice,
                     report.seed, report.rtl ? ", RTL " + *report.rtl : "",
                     report.computing ? "; " + *report.computing : "");
}

std::string conditions_of(const SweepReport& sweep) {
  std::map<std::string, std::vector<bool>> predictions;
  std::set<std::string> slices;
  std::set<std::string> designs;
  std::set<std::uint64_t> seeds;
  std::set<std::string> computing;
  for (const SweepReport::Point& point : sweep.points) {
    predictions[point.report.preset].push_back(point.report.prediction);
    slices.insert(point.report.slice);
    if (point.report.rtl) designs.insert(*point.report.rtl);
    seeds.insert(point.report.seed);
    if (point.report.computing) computing.insert("; " + *point.report.computing);
  }
  std::vector<std::string> presets;
  presets.reserve(predictions.size());
  for (const auto& [preset, runs] : predictions) {
    presets.push_back(labelled(preset, std::ranges::count(runs, true), runs.size()));
  }
  return fmt::format("Preset {}, slice {}, seed {}{}{}{}", fmt::join(presets, " / "),
                     fmt::join(slices, " / "), fmt::join(seeds, " / "),
                     designs.empty() ? "" : ", RTL ", fmt::join(designs, " / "),
                     fmt::join(computing, ""));
}

std::string baseline_of(const Explanation& explanation) {
  return fmt::format("{}: {} is {:.3f} {}, with a spread of {:.2f}% over {} seeds",
                     explanation.of_total
                         ? "All flows"
                         : title_of(explanation.baseline.outcome.results.at(explanation.result)),
                     explanation.metric, explanation.figure, explanation.unit,
                     100 * explanation.spread / explanation.figure, explanation.seeds);
}

std::string describe(const Limit& limit) {
  const std::string ties =
      limit.ties.empty() ? "" : fmt::format(", about level with {}", fmt::join(limit.ties, ", "));
  return fmt::format("Limited by {} at {}{}. Try --set {}", limit.resource, limit.at, ties,
                     posix::shell_line({limit.remedy}));
}

std::string describe(const Failure& failure) {
  if (failure.at == 0) return fmt::format("{}: {}", failure.kind, failure.message);
  return fmt::format("{} at {:.3f} ns: {}", failure.kind, to_ns(failure.at), failure.message);
}

}  // namespace pvrdma::sim
