#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <systemc>
#include <tlm>

#include "model/adapter.h"
#include "sim/guest/pci_function.h"

namespace pvrdma::sim::guest {

/// Stands where the modelled host stands, on the adapter's sockets. Call it from outside the
/// kernel, which it runs until an access is answered.
class HostBridge : public sc_core::sc_module, public PciFunction {
 public:
  HostBridge(const sc_core::sc_module_name& name, Adapter& adapter);

  std::uint64_t read(Space space, std::uint64_t address, unsigned size) override;
  void write(Space space, std::uint64_t address, unsigned size, std::uint64_t value) override;
  void reset() override;

 private:
  std::uint64_t access(tlm::tlm_command command, Space space, std::uint64_t address, unsigned size,
                       std::uint64_t value);
  tlm::tlm_sync_enum on_response(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                 sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_dma(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                            sc_core::sc_time& delay);
  bool perform_dma(const tlm::tlm_generic_payload& payload);

  tlm_utils::simple_initiator_socket<HostBridge> config_{"config"};
  tlm_utils::simple_initiator_socket<HostBridge> mmio_{"mmio"};
  tlm_utils::simple_target_socket<HostBridge> dma_{"dma"};
  sc_core::sc_signal<bool> intx_{"intx"};  ///< Unused: Linux always takes MSI-X.
  sc_core::sc_signal<bool> reset_{"reset"};
  tlm::tlm_generic_payload payload_;
  bool answered_ = false;
};

}  // namespace pvrdma::sim::guest
