#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Reads a flow file of HPCC's simulator, whose numbers are those of `topology` if there is one.
/// Times count from its first flow. A `priority` replaces the file's. The reader throws InputError
/// with the file, line and cause.
Traffic::Reader open_flow_file(const std::string& path, std::uint32_t nodes,
                               const Topology* topology, std::optional<std::uint64_t> priority);

}  // namespace pvrdma::sim
