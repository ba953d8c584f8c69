#pragma once

#include <functional>

#include "sim/workload/program.h"

namespace pvrdma::exec {

/// Runs a program on hosts that have been probed. It is a sim::Program::Runner.
void run_program(const sim::Program& program, sim::Testbed& testbed, sim::Outcome& outcome,
                 const std::function<void()>& at_end);

}  // namespace pvrdma::exec
