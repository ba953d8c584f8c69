#pragma once

#include <algorithm>
#include <array>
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

/// The transmit port. CNPs and ACKs go first, then the highest priority that is not paused, in
/// which the send engines take turns.
class Egress {
 public:
  /// Takes a frame for the port's own address. If it returns false, it calls resume() later.
  using Loopback = std::function<bool(const FrameRef&)>;

  Egress(QpEnvironment& env, const SendContexts& contexts, const SendEngines& engines,
         const PayloadWriter& writer, Datapath& datapath, Loopback loopback);

  InitiatorPort::Socket& socket() { return port_.socket; }

  /// A send engine's oldest packet of a priority will be ready at a time that it now knows.
  void offer(const SendEngine& engine, unsigned priority);
  /// An ACK that has not left yet is replaced by a later one.
  void queue_reply(std::uint32_t handle, const Reply& reply);
  /// The frame that was held up has gone, at `at`.
  void resume(Time at);
  void queue_cnp(SendContext& context);
  /// A bit for each priority that PFC holds.
  void set_paused_priorities(std::uint8_t priorities);
  bool paused(const SendContext& context) const {
    return paused_ || (paused_priorities_ >> context.priority & 1) != 0;
  }

 private:
  struct QueuedReply {
    SendRef context;
    Reply reply;
    Time ready = 0;
    std::uint64_t after_writes = 0;  ///< The DMA engine's count that it waits for.
    bool is_cnp = false;
  };
  struct Lane {
    Fifo<QueuedReply> replies;
    std::uint64_t replies_sent = 0;
    std::uint64_t offering = 0;  ///< A bit for each engine that may have a packet.
    int next_engine = 0;
    Time resumed_at = 0;
  };

  void pump_by(Time ready) {
    if (!paused_) alarm_.ring_by(std::max(ready, free_at_));
  }
  void pump();
  /// These two lower `earliest` to when they could send, unless they do.
  bool send_a_reply(Time& earliest);
  bool send_a_packet(Time& earliest);
  SendEngine* choose_engine(unsigned priority, Time& earliest);
  void push_reply(unsigned priority, QueuedReply queued);
  void send_reply(const QueuedReply& queued);
  void send_cnp(const QueuePair& qp);
  void send(const Outbound& packet);

  QpEnvironment& env_;
  const SendContexts& contexts_;
  const SendEngines& engines_;
  const PayloadWriter& writer_;
  Datapath& datapath_;
  Loopback loopback_;
  InitiatorPort port_{"ethernet_out", {}, [this] { resume(port_.request_ended()); }};
  Time free_at_ = 0;
  Time passed_at_ = 0;
  Count tx_packets_{env_.scope, "roce.tx_packets"};
  Count tx_data_packets_{env_.scope, "roce.tx_data_packets"};
  Alarm alarm_{[this] { pump(); }};
  bool paused_ = false;  ///< The latest frame has not been taken.
  // Each has a bit for each priority.
  unsigned replying_ = 0;
  unsigned offered_ = 0;
  unsigned paused_priorities_ = 0;
  std::array<Lane, roce::kPriorities> lanes_;
  Count acks_coalesced_{env_.scope, "roce.acks_coalesced"};
  FrameSignals signals_;
  Signal paused_signal_;
};

}  // namespace pvrdma
