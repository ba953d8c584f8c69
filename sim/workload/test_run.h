#pragma once

#include <functional>
#include <vector>

#include "sim/workload/test_plan.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// Runs each size on fresh QPs, and stops at the first that fails. `at_end` is called while the
/// last size's QPs still exist.
void run_test(const TestPlan& plan, Testbed& testbed, std::vector<Result>& results,
              const std::function<void()>& at_end);

}  // namespace pvrdma::sim
