#pragma once

#include <algorithm>
#include <cstdint>
#include <tlm>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/connection.h"
#include "model/qp/frame_signals.h"
#include "model/qp/send_engine.h"

namespace pvrdma {

/// The transmit port. ACKs go first, then the send engines take turns.
class Egress {
 public:
  Egress(Datapath& path, tlm::tlm_initiator_socket<>& socket);

  /// A send engine's oldest packet will be ready at a time that it now knows.
  void offer(const SendEngine& engine);
  /// An ACK that has not left yet is replaced by a later one.
  void queue_reply(Connection& connection, const Reply& reply);
  /// The frame that was held up has gone, at `at`.
  void resume(Time at);
  bool paused() const { return static_cast<bool>(held_); }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);

 private:
  struct QueuedReply {
    ConnectionRef connection;
    Reply reply;
    Time ready = 0;
    std::uint64_t after_writes = 0;  ///< The DMA engine's count that it waits for.
  };

  void pump_by(Time ready) {
    if (!held_) alarm_.ring_by(std::max(ready, free_at_));
  }
  void pump();
  Time reply_ready_at();
  void send_reply();
  void send(const Outbound& packet);
  void transmit(const FrameRef& frame);

  Datapath& path_;
  tlm::tlm_initiator_socket<>& socket_;
  Fifo<QueuedReply> replies_;
  std::uint64_t replies_sent_ = 0;
  std::uint64_t offering_ = 0;  ///< A bit for each engine that may have a packet.
  int next_engine_ = 0;
  Time free_at_ = 0;
  FrameRef held_;  ///< Its END_REQ is withheld.
  Alarm alarm_{[this] { pump(); }};
  FrameSignals signals_;
  Signal paused_signal_;
};

}  // namespace pvrdma
