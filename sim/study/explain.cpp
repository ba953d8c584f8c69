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
#include "sim/study/trace_file.h"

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

/// Sizes of tables, checks and settings of the simulator are not design choices.
bool is_design_choice(std::string_view name) {
  if (name == "device.max_rd_atomic") return true;
  constexpr std::array kOthers{"sim.",
                               "trace.",
                               "device.max_",
                               "device.gids",
                               "device.version",
                               "device.ctl1",
                               "slice.tolerance",
                               "slice.skip_idle",
                               "device.command_time",
                               "fabric.topology"};
  return std::ranges::none_of(kOthers,
                              [name](const char* other) { return name.starts_with(other); });
}

/// False for a setting of something that the system does not have.
bool is_in_use(std::string_view name, const Outcome& baseline) {
  const auto differs = [&baseline](std::string_view key, std::string_view off) {
    return std::ranges::any_of(baseline.params, [&](const auto& param) {
      return without_node(param.first) == key && param.second != off;
    });
  };
  if (name == "cc.algorithm") return true;
  const auto uses = [&baseline](std::string_view control) {
    return std::ranges::any_of(baseline.params, [&](const auto& param) {
      return without_node(param.first) == "cc.algorithm" && param.second == control;
    });
  };
  if (name.starts_with("cc.hpcc_")) return uses(kHpcc);
  if (name.starts_with("cc.") && name != "cc.base_round_trip") return uses(kDcqcn);
  if (name.starts_with("cc.") || name.starts_with("ecn."))
    return differs("cc.algorithm", kNoControl);
  if (name.starts_with("fabric.")) return differs("fabric.topology", "star");
  if (name.starts_with("switch.weight")) return differs("switch.strict_from", "0");
  const bool shapes_pool =
      name == "switch.alpha" || name == "switch.reserve" || name == "switch.resume_offset";
  return !shapes_pool || differs("switch.shared_buffer", format_quantity(0, Unit::size));
}

/// These describe the TLM slice. RTL takes the cycles that it takes.
bool is_fixed_by_rtl(std::string_view name, SliceMode slice) {
  return slice != SliceMode::tlm &&
         (name == "slice.latency_cycles" || name == "slice.cq_extra_cycles");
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
    if (!is_design_choice(parameter.name) || !is_in_use(parameter.name, baseline) ||
        is_fixed_by_rtl(parameter.name, base.slice))
      continue;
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

/// What comes before the keys of the flow that gave a result. Empty if it has no window.
std::string flow_prefix(const Scenario& scenario, const Result& result) {
  std::vector<Flow> flows = scenario.flows;
  for (const Trace& trace : scenario.traces)
    flows.insert(flows.end(), trace.flows.begin(), trace.flows.end());
  const auto flow = std::ranges::find(flows, result.flow, &Flow::name);
  if (flow == flows.end()) return {};
  return "flow." + (flow->table.empty() ? flow->name : flow->table) + ".";
}

/// The same for the workload's own windows, which limit a result as often as the hardware does.
void plan_windows(const Request& request, const Job& job, const Result& result,
                  std::vector<Config>& trials, std::vector<Explanation::Effect>& effects) {
  if (result.test.ends_with("_lat")) return;
  const auto* scenario = std::get_if<Scenario>(&job.config.workload);
  if (scenario != nullptr && flow_prefix(*scenario, result).empty()) return;
  TraceCache traces;
  for (const auto& [name, value] : result.workload) {
    const bool is_window =
        name == "tx_depth" || name == "window" || (name == "rx_depth" && scenario == nullptr);
    const std::uint64_t now = is_window ? std::get<std::uint64_t>(value) : 0;
    if (now == 0) continue;
    const std::string key = scenario == nullptr ? name
                                                : flow_prefix(*scenario, result) +
                                                      (name == "tx_depth" ? "depth" : name);
    Explanation::Effect effect{.key = key, .value = std::to_string(now)};
    for (const std::uint64_t other : {now / 2, now * 2}) {
      if (other == 0) continue;
      Request changed = request;
      changed.set(key, std::to_string(other));
      try {
        trials.push_back(prepare(changed, &traces).config);
      } catch (const InputError&) {
        continue;
      }
      effect.changes.push_back({.value = std::to_string(other)});
    }
    if (!effect.changes.empty()) effects.push_back(std::move(effect));
  }
}

/// A result with only the throughput of all flows together.
Result total_as_result(const Outcome& outcome) {
  const Total total = outcome.total.value_or(Total{});
  return {.bandwidth_gbps = total.bandwidth_gbps, .rate_mpps = total.rate_mpps};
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

Explanation explain(const Request& request, const Job& job, const Question& question,
                    const ChildLimits& limits, const ProgressHook& progress) {
  const auto* test = std::get_if<TestSpec>(&job.config.workload);
  if (test != nullptr && test->all_sizes) {
    throw InputError("explain takes one size at a time; give -s instead of -a");
  }
  if (question.of_total && test != nullptr) throw InputError("--total needs a scenario");
  const bool streams = question.of_total || (test != nullptr && test->name.ends_with("_bw"));
  const char* usual = streams ? "bandwidth" : "mean";
  const Metric metric = find_metric(question.metric.empty() ? usual : question.metric);
  if (question.of_total && !metric.of(total_as_result({})))
    throw InputError("a total has only the metrics bandwidth and rate");

  const auto first_run = [&progress](double fraction, std::string_view /*note*/) {
    progress(fraction, "the unchanged run");
  };
  Explanation explanation{
      .baseline = job.report_of(simulate_all({job.config}, limits, first_run).front()),
      .of_total = question.of_total,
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
    if (outcome.failure) return std::optional<double>();
    return metric.of(question.of_total ? total_as_result(outcome)
                                       : outcome.results.at(explanation.result));
  };
  explanation.figure = figure_of(baseline).value_or(0);
  if (explanation.figure == 0) throw InputError("this workload does not measure " + metric.title);

  std::vector<Config> trials(kSeedsCompared - 1, job.config);
  for (std::size_t i = 0; i < trials.size(); ++i) trials[i].seed += i + 1;
  explanation.effects = plan_effects(job.config, baseline, trials);
  plan_windows(request, job, baseline.results.at(explanation.result), trials, explanation.effects);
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
