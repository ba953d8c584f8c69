#pragma once

#include <vector>

#include "rtl/verify/bench.h"
#include "rtl/verify/check.h"

namespace pvrdma::cosim {

/// Holds the coverage to its goals: every line and cover point, and 95% of toggles.
std::vector<Check> judge_coverage(const Coverage& coverage);

}  // namespace pvrdma::cosim
