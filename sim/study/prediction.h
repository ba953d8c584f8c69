#pragma once

// Whether measurements of hardware stand behind a run's figures.

#include <vector>

#include "sim/study/preset.h"
#include "sim/workload/simulate.h"

namespace pvrdma::sim {

/// Whether any parameter has another value, on any node. Those of the simulator do not count.
bool hardware_differs(const std::vector<Setting>& one, const std::vector<Setting>& other);

/// True if the preset says so, or if the run has other hardware or another workload than the preset
/// was fitted to. `config` must be valid.
bool is_prediction(const Preset& preset, const Config& config);

/// Throws InputError if the test cannot run with these settings.
void check_fitted_test(const FittedTest& fitted, const std::vector<Setting>& settings);

}  // namespace pvrdma::sim
