#pragma once

#include <string>

#include "sim/calibrate/measurements.h"

namespace pvrdma::sim {

/// Adds a curve for each run that perftest printed, or wrote with --out_json, among whatever else
/// the file holds. Throws InputError.
void read_perftest(const std::string& path, Measurements& into);

}  // namespace pvrdma::sim
