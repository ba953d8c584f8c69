#pragma once

#include <systemc>

#include "model/core/scope.h"
#include "sim/host/dma_target.h"
#include "sim/host/host_params.h"
#include "sim/host/memory.h"
#include "sim/host/mmio_port.h"
#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

/// A host's hardware: memory, and the root complex with its one link.
class Machine : public sc_core::sc_module {
 public:
  Machine(const sc_core::sc_module_name& name, const HostParams& host_params,
          const Scope& host_scope)
      : sc_module(name), params(host_params), scope(host_scope) {}

  const HostParams params;
  const Scope scope;
  std::uint32_t noisy_cores = 0;  ///< So far. Each has random numbers of its own.
  HostMemory memory;
  PcieLanes lanes{params.pcie, scope};
  DmaTarget dma{"dma", params, scope, lanes, memory};
  MmioPort port{"port", scope, lanes, dma};
  sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> intx{"intx"};
};

}  // namespace pvrdma::sim
