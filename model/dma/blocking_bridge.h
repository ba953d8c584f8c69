#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <systemc>
#include <tlm>

namespace pvrdma {

/// Goes between the adapter's DMA socket and a host that has only b_transport. One thread serves
/// the transactions in order, so writes keep their order but reads do not overlap.
class BlockingBridge : public sc_core::sc_module {
 public:
  tlm_utils::passthrough_target_socket<BlockingBridge> from_adapter{"from_adapter"};
  tlm_utils::simple_initiator_socket<BlockingBridge> to_host{"to_host"};

  SC_HAS_PROCESS(BlockingBridge);
  explicit BlockingBridge(const sc_core::sc_module_name& name);

 private:
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  unsigned transport_dbg(tlm::tlm_generic_payload& payload);
  void serve();

  tlm::tlm_generic_payload* request_ = nullptr;
  sc_core::sc_time request_begins_;
  bool response_is_open_ = false;
  sc_core::sc_event called_;
};

}  // namespace pvrdma
