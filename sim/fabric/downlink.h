#pragma once

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/tlm/initiator_port.h"
#include "sim/fabric/cable.h"
#include "sim/fabric/pause_sender.h"

namespace pvrdma::sim {

/// Hands frames from a cable to a node, ahead of time while the node takes them. A frame that
/// really arrives at a full node pauses the cable or, without PFC, is dropped.
class Downlink {
 public:
  /// `outward` is the node's own cable, on which its pause frames leave.
  Downlink(const Scope& scope, bool pfc, Cable& outward);

  InitiatorPort::Socket& socket() { return port_.socket; }
  void connect(Cable& feeder) { pauses_.connect(feeder); }
  /// `arrival` is that of the last bit. No frame overtakes an earlier one.
  void deliver(FrameRef& frame, Time arrival);

 private:
  struct Held {
    FrameRef frame;
    Time arrival = 0;
  };

  void hand_over(FrameRef& frame, Time at);
  void on_ready();
  void serve_held();
  bool has_backlog() const { return !held_.empty() && held_.front().arrival <= now(); }

  InitiatorPort port_;
  const Monitor& monitor_;
  bool pfc_;
  Count dropped_;
  PauseSender pauses_;
  Fifo<Held> held_;
  Time open_at_ = 0;  ///< When the node takes another frame; kNever while it withholds END_REQ.
  Time last_arrival_ = 0;
  Alarm alarm_{[this] { serve_held(); }};
};

}  // namespace pvrdma::sim
