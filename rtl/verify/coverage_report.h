#pragma once

#include <string>
#include <vector>

#include "rtl/verify/bench.h"
#include "rtl/verify/check.h"

namespace pvrdma::cosim {

/// Holds the coverage to its goals: every line and cover point, and 95% of toggles.
std::vector<Check> judge_coverage(const Coverage& coverage);

void add_coverage(Coverage& total, const Coverage& part);

/// In the format that verilator_coverage reads, with the bench's cover points as user points.
std::string coverage_file(const Coverage& coverage);

}  // namespace pvrdma::cosim
