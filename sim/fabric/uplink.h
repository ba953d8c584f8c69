#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/tlm/target_port.h"
#include "sim/fabric/cable.h"
#include "sim/fabric/fabric.h"
#include "sim/fabric/fault.h"

namespace pvrdma::sim {

/// Takes a node's frames onto its cable, where the faults strike.
class Uplink {
 public:
  /// Both times are at the far end of the cable.
  using Sink = std::function<void(FrameRef&, Time first_bit, Time last_bit)>;

  /// A frame that is offered further ahead than this waits, so that a pause can still stop it.
  static constexpr Time kLookahead = kMicrosecond;

  Uplink(const LinkParams& params, const Scope& scope, std::uint64_t seed, const Fabric::Tap& tap);

  TargetPort::Socket& socket() { return port_.socket; }
  Cable& cable() { return cable_; }
  void connect(Sink sink) { sink_ = std::move(sink); }

 private:
  enum Origin : std::uint8_t { kNode, kNodeWaiting, kFault };

  Time on_request(Payload& payload, Time at);
  void depart(QueuedFrame& queued, Time first_bit, Time last_bit);
  void send_again(FrameRef frame, Time ready);
  bool survives(FrameRef& frame, Time first_bit);

  TargetPort port_;
  Scope scope_;
  const Fabric::Tap& tap_;
  Sink sink_;
  Cable cable_;
  Fault loss_;
  Fault corruption_;
  Fault duplication_;
  Fault reordering_;
  DelayLine<FrameRef> held_back_;
  /// The requests of the frames that wait for the cable.
  std::array<Fifo<Payload*>, kPriorities> withheld_;
};

}  // namespace pvrdma::sim
