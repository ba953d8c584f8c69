#pragma once

#include <functional>

#include "sim/workload/scenario_plan.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// Runs all flows side by side. `at_end` is called while their QPs still exist.
void run_scenario(const Scenario& scenario, const ScenarioPlan& plan, Testbed& testbed,
                  Outcome& outcome, const std::function<void()>& at_end);

}  // namespace pvrdma::sim
