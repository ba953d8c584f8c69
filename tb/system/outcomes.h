#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "sim/study/forked_run.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {

using Settings = std::vector<Setting>;

/// In a child, so that a test can run several.
inline Outcome outcome_of(const Config& config) { return simulate_all({config}).front(); }

inline std::string failure_of(const Outcome& outcome) {
  return outcome.failure ? outcome.failure->kind + ": " + outcome.failure->message : "";
}

/// Of a run that must succeed.
inline std::vector<Result> results_of(const Config& config) {
  Outcome outcome = outcome_of(config);
  EXPECT_EQ(failure_of(outcome), "");
  return std::move(outcome.results);
}

inline Result result_of(const TestSpec& spec, const Settings& settings = {}) {
  return results_of({spec, settings}).at(0);
}

inline Result result_of(const Flow& flow, const Settings& settings = {}) {
  return results_of({Scenario{.flows = {flow}}, settings}).at(0);
}

inline TestSpec short_test(const std::string& name, std::uint64_t size = 64,
                           std::uint64_t iterations = 50) {
  return {.name = name, .sizes = {name.starts_with("atomic") ? 8 : size}, .iterations = iterations};
}

inline double mean_ns(const Result& result) { return result.latency_ns.value().mean; }

inline double stage_ns(const std::vector<StageTime>& stages, const std::string& name) {
  const auto stage = std::ranges::find(stages, name, &StageTime::name);
  return stage == stages.end() ? 0 : stage->mean_ns;
}

inline double stage_ns(const std::vector<StageTime>& stages, const std::string& name,
                       std::uint32_t node) {
  const auto stage = std::ranges::find(stages, name, &StageTime::name);
  if (stage == stages.end()) return 0;
  const auto part = std::ranges::find(stage->by_node, node, &NodeTime::node);
  return part == stage->by_node.end() ? 0 : part->mean_ns;
}

inline double per_operation(const Result& result, const std::string& kind) {
  const auto use = std::ranges::find(result.pcie, kind, &PcieUse::name);
  return use == result.pcie.end() ? 0 : use->transactions;
}

}  // namespace pvrdma::sim
