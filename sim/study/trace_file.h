#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Checks a CSV file of time, src, dst, op and size from end to end, and returns a trace that reads
/// it again as the simulation goes. Its flows are copies of `pattern`. Throws InputError.
Trace read_trace(const std::string& path, const Flow& pattern, std::uint32_t nodes);

/// These take any letter case, and throw InputError.
Verb parse_verb(std::string_view text);
std::uint32_t parse_node(std::string_view text, std::uint32_t nodes);

}  // namespace pvrdma::sim
