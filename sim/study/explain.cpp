#include "sim/study/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/captions.h"
#include "sim/study/forked_run.h"
#include "sim/study/interruption.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kSeedsCompared = 5;
/// Effects smaller than this share of the figure are rounding.
constexpr double kNegligible = 5e-5;

struct Metric {
  std::string name;
  std::string title;
  std::string unit;
  std::function<std::optional<double>(const Result&)> of;
};

Metric find_metric(const std::string& name) {
  const auto latency = [](double Latency::* field) {
    return [field](const Result& result) {
      return result.latency_ns ? std::optional(*result.latency_ns.*field) : std::nullopt;
    };
  };
  const std::vector<Metric> metrics{{"mean", "mean latency", "ns", latency(&Latency::mean)},
                                    {"p50", "median latency", "ns", latency(&Latency::p50)},
                                    {"p99", "p99 latency", "ns", latency(&Latency::p99)},
                                    {"p999", "p99.9 latency", "ns", latency(&Latency::p999)},
                                    {"bandwidth", "bandwidth", "Gb/s", &Result::bandwidth_gbps},
                                    {"rate", "message rate", "Mpps", &Result::rate_mpps}};
  std::vector<std::string> names;
  for (const Metric& metric : metrics) {
    if (metric.name == name) return metric;
    names.push_back(metric.name);
  }
  throw unknown_name("metric", name, names);
}

/// Limits, checks and settings of the simulator are not design choices.
bool is_design_choice(std::string_view name) {
  constexpr std::array kOthers{
      "sim.",        "trace.",          "device.max_",     "device.gids",        "device.version",
      "device.ctl1", "slice.tolerance", "slice.skip_idle", "device.command_time"};
  return std::ranges::none_of(kOthers,
                              [name](const char* other) { return name.starts_with(other); });
}

/// Half and double for a number, and every other value of anything else.
std::vector<std::string> neighbours_of(const Parameter& parameter, const std::string& value) {
  std::vector<std::string> values = parameter.choices;
  if (parameter.kind == Parameter::Kind::quantity) {
    const std::uint64_t now = parse_quantity(value, parameter.unit);
    const bool ordinal = parameter.name == "pcie.gen" || parameter.name == "switch.hops";
    for (const std::uint64_t other :
         ordinal ? std::array{now - std::min<std::uint64_t>(now, 1), now + 1}
                 : std::array{now / 2, now * 2}) {
      values.push_back(format_quantity(other, parameter.unit));
    }
  } else if (parameter.kind == Parameter::Kind::fraction) {
    values = {format_fraction(parse_fraction(value) / 2),
              format_fraction(parse_fraction(value) * 2)};
  }
  std::erase(values, value);
  return values;
}

bool is_valid(const Config& config) {
  try {
    validate(config);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// Adds a configuration to `trials` for each change of each effect, in order.
std::vector<Explanation::Effect> plan_effects(const Config& base, const Outcome& baseline,
                                              std::vector<Config>& trials) {
  SystemParams params;
  ParameterTable table;
  params.declare(table);
  std::vector<Explanation::Effect> effects;
  for (const auto& [key, value] : baseline.params) {
    const Parameter& parameter = table.at(without_node(key));
    if (!is_design_choice(parameter.name)) continue;
    Explanation::Effect effect{.key = key, .value = value};
    for (const std::string& other : neighbours_of(parameter, value)) {
      Config trial = base;
      trial.settings.push_back({key, other});
      if (!is_valid(trial)) continue;
      trials.push_back(std::move(trial));
      effect.changes.push_back({.value = other});
    }
    if (!effect.changes.empty()) effects.push_back(std::move(effect));
  }
  return effects;
}

std::size_t find_result(const Outcome& outcome, const std::string& flow) {
  std::vector<std::string> names;
  for (const Result& result : outcome.results) {
    if (flow.empty() || result.flow == flow) return names.size();
    names.push_back(result.flow);
  }
  throw unknown_name("flow", flow, names);
}

/// Each child sends back its one figure, since the outcomes of a large scenario would fill memory.
std::vector<std::optional<double>> measure_all(
    const std::vector<Config>& trials,
    const std::function<std::optional<double>(const Outcome&)>& figure_of,
    const ChildLimits& limits, const ProgressHook& progress) {
  const auto measure = [&](std::size_t i) {
    const std::optional<double> figure = figure_of(simulate_until_interrupted(trials[i]));
    return figure ? fmt::to_string(*figure) : "";
  };
  std::vector<std::optional<double>> figures(trials.size());
  const auto keep = [&](std::size_t i, const ChildResult& child) {
    if (child.status == ChildResult::Status::done && !child.text.empty()) {
      figures[i] = std::stod(child.text);
    }
  };
  run_in_children(trials.size(), limits, measure, keep, progress);
  if (Interruption::count() != 0) throw std::runtime_error("interrupted");
  return figures;
}

void rank_effects(Explanation& explanation) {
  for (Explanation::Effect& effect : explanation.effects) {
    for (const Explanation::Change& change : effect.changes) {
      const double distance =
          std::abs(change.figure.value_or(explanation.figure) - explanation.figure);
      if (distance > kNegligible * explanation.figure) {
        effect.largest = std::max(effect.largest, distance);
      }
    }
    effect.within_spread = effect.largest <= explanation.spread;
  }
  std::ranges::stable_sort(explanation.effects, std::greater(), &Explanation::Effect::largest);
}

}  // namespace

Explanation explain(const Job& job, const Question& question, const ChildLimits& limits,
                    const ProgressHook& progress) {
  const auto* test = std::get_if<TestSpec>(&job.config.workload);
  if (test != nullptr && test->all_sizes) {
    throw InputError("explain takes one size at a time; give -s instead of -a");
  }
  const char* usual = test != nullptr && test->name.ends_with("_bw") ? "bandwidth" : "mean";
  const Metric metric = find_metric(question.metric.empty() ? usual : question.metric);

  const auto first_run = [&progress](double fraction, std::string_view /*note*/) {
    progress(fraction, "the unchanged run");
  };
  Explanation explanation{
      .baseline = job.report_of(simulate_all({job.config}, limits, first_run).front()),
      .metric = metric.title,
      .unit = metric.unit,
      .seeds = kSeedsCompared};
  Outcome& baseline = explanation.baseline.outcome;
  if (baseline.failure) {
    // Some input is refused only when the modules are built.
    if (baseline.failure->kind == "bad_input") throw InputError(baseline.failure->message);
    throw std::runtime_error("the unchanged run failed: " + describe(*baseline.failure));
  }
  explanation.result = find_result(baseline, question.flow);
  const auto figure_of = [&](const Outcome& outcome) {
    return outcome.failure ? std::nullopt : metric.of(outcome.results.at(explanation.result));
  };
  explanation.figure = figure_of(baseline).value_or(0);
  if (explanation.figure == 0) throw InputError("this workload does not measure " + metric.title);

  std::vector<Config> trials(kSeedsCompared - 1, job.config);
  for (std::size_t i = 0; i < trials.size(); ++i) trials[i].seed += i + 1;
  explanation.effects = plan_effects(job.config, baseline, trials);
  const std::vector<std::optional<double>> tried = measure_all(trials, figure_of, limits, progress);

  auto next = tried.begin();
  std::vector<double> figures{explanation.figure};
  for (std::size_t seed = 1; seed < kSeedsCompared; ++seed) {
    if (const std::optional<double> figure = *next++) figures.push_back(*figure);
  }
  explanation.seeds = figures.size();
  explanation.spread = std::ranges::max(figures) - std::ranges::min(figures);
  for (Explanation::Effect& effect : explanation.effects) {
    for (Explanation::Change& change : effect.changes) change.figure = *next++;
  }
  rank_effects(explanation);

  std::vector<std::string> doubtful;
  for (const Explanation::Effect& effect : explanation.effects) {
    if (effect.largest != 0 && is_undetermined(job.preset, effect.key))
      doubtful.push_back(effect.key);
  }
  if (!doubtful.empty()) baseline.warnings.push_back(undetermined_warning(doubtful));
  return explanation;
}

}  // namespace pvrdma::sim
