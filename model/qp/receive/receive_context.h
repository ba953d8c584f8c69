#pragma once

#include <cstdint>
#include <optional>

#include "model/core/fifo.h"
#include "model/qp/common/packets.h"
#include "model/qp/common/qp_context.h"
#include "model/qp/receive/receive_queue.h"
#include "model/qp/receive/responder.h"

namespace pvrdma {

/// What a reset wipes of a QP's receive side.
struct ReceiveState {
  Responder responder;

  // Responses have their own queue, so that they never wait for a receive WQE.
  Fifo<Inbound> requests;
  Fifo<Inbound> responses;
  ReceiveQueue* receives = nullptr;  ///< Null once its SRQ is gone.
  RecvWqe receive;
  bool holds_receive = false;
  bool awaits_receive = false;
  bool awaits_atomic = false;
  bool resume_queued = false;
  bool established = false;

  std::uint32_t responses_launched = 0;  ///< In its send engine; a reply must not pass them.
  std::uint32_t marks = 0;               ///< Of the packets since its last ACK.
  std::optional<Reply> deferred_reply;
  std::optional<Refusal> refusal;  ///< Takes effect when its NAK goes.
};

/// The receive side of a QP.
struct ReceiveContext : QpContext, ReceiveState {
  explicit ReceiveContext(const ReceiveQueue::Services& services) : own_receives(services) {}

  /// Forgets all work without a trace, and starts afresh for `next`, which is null if there is
  /// none.
  void restart(QueuePair* next, const SlotTable<ReceiveQueue>& shared_queues);
  bool has_reply() const { return responder.owes_response() || deferred_reply; }

  /// Tries to take a receive WQE for a packet that was decoded at `arrival`.
  ReceiveQueue::Supply hold_receive(Time arrival);
  void release_receive();
  /// Completes the receive WQE that it holds with an error.
  void fail_receive(CompletionPath& completions, abi::WcStatus status);

  ReceiveQueue own_receives;
};

using ReceiveRef = QpRef<ReceiveContext>;
using ReceiveContexts = SlotTable<ReceiveContext>;

}  // namespace pvrdma
