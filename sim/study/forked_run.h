#pragma once

// SystemC elaborates once per process, so each simulation runs in a child of its own.

#include <string>
#include <vector>

#include "sim/study/children.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {

/// Of the whole simulation.
double fraction_of(const Progress& progress);

/// These two are for the child.
Outcome simulate_until_interrupted(const Config& config, Hooks hooks = {});
std::string to_text(Outcome outcome);
/// For the parent. A child that gave no outcome gives one with a failure that says why.
Outcome outcome_from(const ChildResult& child);

/// The outcomes in the order of the configurations. Throws std::runtime_error after Ctrl-C.
std::vector<Outcome> simulate_all(const std::vector<Config>& configs,
                                  const ChildLimits& limits = {},
                                  const ProgressHook& progress = {});

}  // namespace pvrdma::sim
