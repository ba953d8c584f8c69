#pragma once

#include "sim/exec/threads/supervisor.h"

namespace pvrdma::exec {

/// poll, select and epoll_wait in all their forms, answered from the supervisor's own copies.
void serve_polls(Supervisor& supervisor);

}  // namespace pvrdma::exec
