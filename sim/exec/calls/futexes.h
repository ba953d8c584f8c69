#pragma once

#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

/// futex, with the supervisor's own queues.
void serve_futexes(Supervisor& supervisor);

}  // namespace pvrdma::exec
