#pragma once

#include "sim/exec/calls/files.h"
#include "sim/exec/cm/connection_manager.h"

namespace pvrdma::exec {

/// Serves /dev/infiniband/rdma_cm: the commands that librdmacm uses where there is no AF_IB.
void serve_connections(Supervisor& supervisor, Files& files, ConnectionManager& manager);

}  // namespace pvrdma::exec
