#pragma once

#include <cstdint>
#include <optional>

#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/objects/objects.h"
#include "model/qp/completer.h"
#include "model/qp/connection_ref.h"
#include "model/qp/receive_queue.h"
#include "model/qp/requester.h"
#include "model/qp/responder.h"
#include "model/qp/send_queue.h"
#include "model/roce/syndrome.h"

namespace pvrdma {

/// A received packet on its way through the adapter.
struct Inbound {
  FrameRef frame;
  roce::Packet packet;
  OperationId operation;
  Time decoded_at = 0;
  bool has_context = false;
};

/// An ACK or NAK to be sent.
struct Reply {
  std::uint8_t syndrome = 0;
  roce::Psn psn;
  roce::Psn msn;

  bool is_ack() const { return (syndrome & roce::kSyndromeKindMask) == roce::kAck; }
  roce::Headers headers(const QueuePair& qp) const {
    return {.opcode = roce::Opcode::acknowledge,
            .syndrome = syndrome,
            .dest_qpn = qp.attr.dest_qp_num,
            .psn = psn,
            .msn = msn};
  }
};

/// Everything of a QP's work in progress that a reset wipes.
struct ConnectionState {
  Requester requester;
  Completer completer;
  Responder responder;

  // Receiving. Responses have their own queue, so that they never wait for a receive WQE.
  Fifo<Inbound> requests;
  Fifo<Inbound> responses;
  ReceiveQueue* receives = nullptr;  ///< Null once its SRQ is gone.
  RecvWqe receive;
  bool holds_receive = false;
  bool awaits_receive = false;
  bool awaits_atomic = false;
  bool resume_queued = false;
  bool established = false;

  // Sending.
  bool scheduled = false;
  bool responder_has_turn = false;
  bool registering = false;              ///< A fast registration is reading its page list.
  std::uint32_t responses_launched = 0;  ///< In its send engine; a reply must not pass them.
  std::optional<Reply> deferred_reply;
  std::optional<Refusal> refusal;  ///< Takes effect when its NAK goes.
  std::uint64_t queued_reply =
      ~std::uint64_t{0};  ///< The position of its latest ACK in the port's queue.

  // A page is known to be good only once it has been found, and no ACK may go before that.
  std::uint64_t unchecked_writes =
      0;  ///< The DMA engine's count after the latest write that needed a walk.
  bool lost_write = false;

  // The context cache.
  std::uint8_t context_wanted = 0;
  std::uint8_t context_granted = 0;
  Time context_missed_at = 0;
  Time context_arrived_at = 0;
  Time send_doorbell_at = 0;
};

/// The QP engine's state for one QP handle. It stays in place when the QP is destroyed, so work in
/// flight can always ask whether it is still wanted.
struct Connection : ConnectionState {
  explicit Connection(Datapath& path) : send_queue(path, *this), own_receives(path) {}

  ConnectionRef ref() { return {this, &epoch, epoch}; }
  bool is_receiving() const {
    return qp->state() >= abi::QpState::rtr && qp->state() != abi::QpState::err;
  }
  bool flushes_sends() const {
    return qp->state() == abi::QpState::sqe || qp->state() == abi::QpState::err;
  }

  QueuePair* qp = nullptr;
  std::uint32_t epoch = 0;
  std::uint32_t engine = 0;
  SendQueue send_queue;
  ReceiveQueue own_receives;
};

}  // namespace pvrdma
