#pragma once

#include <span>
#include <vector>

#include "sim/fabric/switch.h"

namespace pvrdma::sim {

/// Ports between switches whose queues of one priority each wait for the next to drain, and never
/// can. Empty if there are none.
std::vector<const Switch::Port*> find_deadlock(std::span<Switch::Port* const> trunk_ports,
                                               unsigned priority);

}  // namespace pvrdma::sim
