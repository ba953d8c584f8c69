#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <optional>
#include <span>
#include <systemc>
#include <tlm>

#include "model/adapter.h"
#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "sim/fabric/fabric.h"
#include "sim/guest/connection.h"

namespace pvrdma::sim::guest {

/// Whether a frame is addressed to a RoCE device, sound or not.
bool is_roce(std::span<const std::uint8_t> frame);

/// The one port, and address, that a guest's Ethernet NIC and its adapter share. RoCE frames that
/// arrive go to the adapter, if there is one, and the rest to QEMU's stream netdev.
class SharedPort : public sc_core::sc_module {
 public:
  /// Takes the fabric's port of the scope's node.
  SharedPort(const sc_core::sc_module_name& name, const Scope& scope, posix::Descriptor netdev,
             Adapter* adapter, Fabric& fabric);

  void watch(Poller& poller);

 private:
  struct Outgoing {
    FrameRef frame;
    Time ready = 0;
    tlm::tlm_generic_payload* adapters = nullptr;  ///< The adapter's request, if it is from there.
  };

  void read_netdev();
  void queue(Outgoing outgoing);
  void send_next();
  tlm::tlm_sync_enum on_port_free(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                  sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_adapter_frame(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                      sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_fabric_frame(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_adapter_ready(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                      sc_core::sc_time& delay);

  tlm_utils::simple_initiator_socket<SharedPort> to_fabric_{"to_fabric"};
  tlm_utils::simple_target_socket<SharedPort> from_fabric_{"from_fabric"};
  std::optional<tlm_utils::simple_initiator_socket<SharedPort>> to_adapter_;
  std::optional<tlm_utils::simple_target_socket<SharedPort>> from_adapter_;
  Connection netdev_;
  Count dropped_;
  Fifo<Outgoing> outgoing_;
  Time free_at_ = 0;  ///< kNever while the fabric has the first of `outgoing_`.
  Alarm alarm_{[this] { send_next(); }};
};

}  // namespace pvrdma::sim::guest
