#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/common/datapath.h"
#include "model/qp/common/frame_signals.h"
#include "model/qp/common/payload_writer.h"
#include "model/qp/transmit/send_engine.h"
#include "model/tlm/initiator_port.h"

namespace pvrdma {

/// The transmit port. ACKs go first, then the send engines take turns.
class Egress {
 public:
  /// Takes a frame for the port's own address. If it returns false, it calls resume() later.
  using Loopback = std::function<bool(const FrameRef&)>;

  Egress(QpEnvironment& env, const SendContexts& contexts, const SendEngines& engines,
         const PayloadWriter& writer, Datapath& datapath, Loopback loopback);

  InitiatorPort::Socket& socket() { return port_.socket; }

  /// A send engine's oldest packet will be ready at a time that it now knows.
  void offer(const SendEngine& engine);
  /// An ACK that has not left yet is replaced by a later one.
  void queue_reply(std::uint32_t handle, const Reply& reply);
  /// The frame that was held up has gone, at `at`.
  void resume(Time at);
  bool paused() const { return paused_; }

 private:
  struct QueuedReply {
    SendRef context;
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

  QpEnvironment& env_;
  const SendContexts& contexts_;
  const SendEngines& engines_;
  const PayloadWriter& writer_;
  Datapath& datapath_;
  Loopback loopback_;
  InitiatorPort port_{"ethernet_out", {}, [this] { resume(port_.request_ended()); }};
  Fifo<QueuedReply> replies_;
  std::uint64_t replies_sent_ = 0;
  std::uint64_t offering_ = 0;  ///< A bit for each engine that may have a packet.
  int next_engine_ = 0;
  Time free_at_ = 0;
  Time passed_at_ = 0;
  bool paused_ = false;  ///< The latest frame has not been taken.
  Alarm alarm_{[this] { pump(); }};
  Count tx_packets_{env_.scope, "roce.tx_packets"};
  Count tx_data_packets_{env_.scope, "roce.tx_data_packets"};
  Count acks_coalesced_{env_.scope, "roce.acks_coalesced"};
  FrameSignals signals_;
  Signal paused_signal_;
};

}  // namespace pvrdma
