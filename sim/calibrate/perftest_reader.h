#pragma once

#include <string>

#include "sim/calibrate/measured_run.h"

namespace pvrdma::sim {

/// Adds each run that perftest printed, or wrote with --out_json, among whatever else
/// the file holds. Throws InputError.
void read_perftest(const std::string& path, MeasuredRuns& into);

}  // namespace pvrdma::sim
