#include "sim/study/forked_run.h"

#include <array>
#include <stdexcept>
#include <utility>

#include "sim/report/json.h"
#include "sim/study/interruption.h"

namespace pvrdma::sim {

double fraction_of(const Progress& progress) {
  return (static_cast<double>(progress.result) + progress.fraction) /
         static_cast<double>(progress.results);
}

Outcome simulate_until_interrupted(const Config& config, Hooks hooks) {
  hooks.progress = [watch = std::move(hooks.progress)](const Progress& progress) {
    report_progress_to_parent(fraction_of(progress));
    return (!watch || watch(progress)) && Interruption::count() == 0;
  };
  return simulate(config, hooks);
}

std::string to_text(Outcome outcome) { return to_json(Report{.outcome = std::move(outcome)}); }

Outcome outcome_from(const ChildResult& child) {
  if (child.status == ChildResult::Status::done) return report_from_json(child.text).outcome;
  constexpr std::array kKinds{"", "bad_input", "error", "crash", "time_limit", "memory_limit"};
  return {.failure = Failure{kKinds.at(static_cast<std::size_t>(child.status)), child.text}};
}

std::vector<Outcome> simulate_all(const std::vector<Config>& configs, const ChildLimits& limits,
                                  const ProgressHook& progress) {
  std::vector<Outcome> outcomes(configs.size());
  run_in_children(
      configs.size(), limits,
      [&configs](std::size_t i) { return to_text(simulate_until_interrupted(configs[i])); },
      [&](std::size_t i, const ChildResult& child) { outcomes[i] = outcome_from(child); },
      progress);
  if (Interruption::count() != 0) throw std::runtime_error("interrupted");
  return outcomes;
}

}  // namespace pvrdma::sim
