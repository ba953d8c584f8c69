#pragma once

#include <algorithm>
#include <cstdint>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/connection.h"
#include "model/qp/frame_signals.h"
#include "model/qp/send_engine.h"
#include "model/tlm/initiator_port.h"

namespace pvrdma {

/// The transmit port. ACKs go first, then the send engines take turns.
class Egress {
 public:
  explicit Egress(Datapath& path);

  InitiatorPort::Socket& socket() { return port_.socket; }

  /// A send engine's oldest packet will be ready at a time that it now knows.
  void offer(const SendEngine& engine);
  /// An ACK that has not left yet is replaced by a later one.
  void queue_reply(Connection& connection, const Reply& reply);
  /// The frame that was held up has gone, at `at`.
  void resume(Time at);
  bool paused() const { return paused_; }

 private:
  struct QueuedReply {
    ConnectionRef connection;
    Reply reply;
    Time ready = 0;
    std::uint64_t after_writes = 0;  ///< The DMA engine's count that it waits for.
  };

  void pump_by(Time ready) {
    if (!paused_) alarm_.ring_by(std::max(ready, free_at_));
  }
  void pump();
  Time reply_ready_at();
  void send_reply();
  void send(const Outbound& packet);

  Datapath& path_;
  InitiatorPort port_{"ethernet_out", {}, [this] { resume(port_.request_ended()); }};
  Fifo<QueuedReply> replies_;
  std::uint64_t replies_sent_ = 0;
  std::uint64_t offering_ = 0;  ///< A bit for each engine that may have a packet.
  int next_engine_ = 0;
  Time free_at_ = 0;
  bool paused_ = false;  ///< The latest frame has not been taken.
  Alarm alarm_{[this] { pump(); }};
  FrameSignals signals_;
  Signal paused_signal_;
};

}  // namespace pvrdma
