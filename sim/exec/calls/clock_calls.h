#pragma once

#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

/// Every way to read a clock, `rdtsc` too, and the calls that sleep.
void serve_clocks(Supervisor& supervisor);

/// The simulated time in which its threads were not blocked.
Time simulated_cpu_time(const Process& process);

}  // namespace pvrdma::exec
