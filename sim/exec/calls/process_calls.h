#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

/// The calls that start, end, await and signal processes and threads, and that ask about their
/// cores. `node_of` gives the node that a thread has moved to.
void serve_processes(Supervisor& supervisor,
                     std::function<std::optional<std::uint32_t>(pid_t)> node_of);

}  // namespace pvrdma::exec
