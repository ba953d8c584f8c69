#pragma once

#include <cstdint>
#include <string>

#include "model/objects/object_tables.h"
#include "model/qp/connection.h"

namespace pvrdma {

/// Executes and completes the connection's oldest WQE, a FAST_REG_MR or a LOCAL_INV.
void execute_local_operation(Datapath& path, Connection& connection);

/// Makes a fast region unusable. Returns why the key may not be invalidated, or nothing.
std::string invalidate_key(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key);

}  // namespace pvrdma
