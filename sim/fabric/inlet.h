#pragma once

#include <systemc>
#include <tlm>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "sim/fabric/cable.h"

namespace pvrdma::sim {

/// Hands frames from a cable to a node, ahead of time while the node takes them. A frame that
/// really arrives at a full node pauses the cable or, without PFC, is dropped.
class Inlet : private tlm::tlm_bw_transport_if<> {
 public:
  Inlet(const Scope& scope, bool pfc);

  tlm::tlm_initiator_socket<>& socket() { return socket_; }
  void connect(Cable& feeder) { feeder_ = &feeder; }
  /// `arrival` is that of the last bit. No frame overtakes an earlier one.
  void deliver(FrameRef& frame, Time arrival);

 private:
  struct Held {
    FrameRef frame;
    Time arrival = 0;
  };

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  void hand_over(FrameRef& frame, Time at);
  void serve_held();
  bool has_backlog() const { return !held_.empty() && held_.front().arrival <= now(); }

  tlm::tlm_initiator_socket<> socket_;
  const Monitor& monitor_;
  bool pfc_;
  Cable* feeder_ = nullptr;
  Count dropped_;
  Count pauses_;
  Fifo<Held> held_;
  FrameRef unanswered_;
  Time open_at_ = 0;  ///< When the node takes another frame; kNever while it withholds END_REQ.
  Time last_arrival_ = 0;
  bool pausing_ = false;
  Alarm alarm_{[this] { serve_held(); }};
};

}  // namespace pvrdma::sim
