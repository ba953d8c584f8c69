#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/core/frame.h"
#include "model/core/monitor.h"
#include "sim/fabric/cable.h"
#include "sim/fabric/downlink.h"
#include "sim/fabric/fabric_params.h"
#include "sim/fabric/uplink.h"

namespace pvrdma::sim {

/// The switches between the nodes. Flows meet only in the last one on their way, at the port of
/// their destination: the core before it never blocks, so it only adds each hop's time.
class Switch {
 public:
  Switch(const SwitchParams& params, Monitor& monitor);
  ~Switch();

  /// The node gets the next port, and with it the address that Fabric::mac_of gives that number.
  void attach(Uplink& uplink, Downlink& downlink);

 private:
  struct Port;

  Port* port_for(Frame& frame) const;
  void receive(Port& in, FrameRef& frame, Time first_bit, Time last_bit);
  void forward(Port& in, FrameRef& frame);
  void queued(Port& in, Port& out, FrameRef frame);
  void depart(Port& out, Cable::QueuedFrame& queued, Time last_bit);
  void set_pause(Port& in, bool pause) const;
  std::uint64_t headroom_for(const Cable& uplink) const;

  SwitchParams params_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace pvrdma::sim
