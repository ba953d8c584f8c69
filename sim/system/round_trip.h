#pragma once

#include <cstdint>

#include "sim/system/system_params.h"

namespace pvrdma::sim {

/// From the launch of a full packet to the decision on its ACK, between the usual adapters on the
/// longest path of an idle fabric. Each link counts as the slowest and longest of its kind.
Time base_round_trip(const SystemParams& params, std::uint32_t nodes);

}  // namespace pvrdma::sim
