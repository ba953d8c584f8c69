#pragma once

#include <cstdint>

#include "model/abi/attributes.h"
#include "model/core/scope.h"
#include "model/dma/dma_port.h"
#include "model/objects/device_params.h"
#include "model/objects/memory_access.h"
#include "model/objects/object_tables.h"
#include "model/qp/common/qp_params.h"

namespace pvrdma {

/// What the parts of the QP engine work with. None of it calls back into them.
struct QpEnvironment {
  QpParams params;
  DesignOptions options;
  Scope scope;
  const abi::Mac& mac;
  ObjectTables& objects;
  DmaPort& dma;
  std::uint64_t port_rate = 0;
  MemoryAccess memory{objects};

  OperationId operation(const QueuePair& qp, std::uint32_t sequence) const {
    return {scope.node(), qp.handle, sequence, Branch::trunk};
  }
};

}  // namespace pvrdma
