#pragma once

#include <cstdint>
#include <string>

#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Checks a CSV file of time, src, dst, op and size from end to end, and returns a trace that reads
/// it again as the simulation goes. Its flows are copies of `pattern`. Throws InputError.
Trace read_trace(const std::string& path, const Flow& pattern, std::uint32_t nodes);

}  // namespace pvrdma::sim
