#pragma once

#include <cstdint>
#include <span>
#include <systemc>
#include <tlm>

#include "model/adapter.h"
#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/tlm/initiator_port.h"
#include "model/tlm/target_port.h"
#include "sim/fabric/fabric.h"
#include "sim/guest/stream_socket.h"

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
    Payload* adapters = nullptr;  ///< The adapter's request, if it is from there.
  };

  void read_netdev();
  void queue(Outgoing outgoing);
  void send_next();
  void on_port_free();
  Time on_adapter_frame(Payload& payload, Time at);
  Time on_fabric_frame(Payload& payload, Time at);

  InitiatorPort to_fabric_{"to_fabric", {}, [this] { on_port_free(); }};
  TargetPort from_fabric_{
      "from_fabric", [this](Payload& payload, Time at) { return on_fabric_frame(payload, at); }};
  InitiatorPort to_adapter_{
      "to_adapter", [this](Payload& payload, Time at) { from_fabric_.respond(payload, at); }};
  TargetPort from_adapter_{
      "from_adapter", [this](Payload& payload, Time at) { return on_adapter_frame(payload, at); }};
  bool has_adapter_;
  StreamSocket netdev_;
  Count dropped_;
  Fifo<Outgoing> outgoing_;
  Time free_at_ = 0;  ///< kNever while the fabric has the first of `outgoing_`.
  Alarm alarm_{[this] { send_next(); }};
};

}  // namespace pvrdma::sim::guest
