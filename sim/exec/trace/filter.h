#pragma once

#include <string>

namespace pvrdma::exec {

/// From now on this process and all that it starts stop for their tracer at `rdtsc`, and at each
/// system call but those that can neither block nor tell the time. Throws std::system_error.
void trap_calls();

/// "io_uring_setup", or its number if it has no name.
std::string name_of_call(long number);

}  // namespace pvrdma::exec
