#pragma once

#include <cstdint>
#include <memory>

#include "model/core/congestion_control.h"
#include "model/core/fifo.h"
#include "model/qp/common/qp_context.h"
#include "model/qp/transmit/completer.h"
#include "model/qp/transmit/requester.h"
#include "model/qp/transmit/send_queue.h"

namespace pvrdma {

/// What keeps a QP with posted requests from sending.
enum class Starvation : std::uint8_t { read_limit, credit, rnr, prefetch, none };

/// Of a QP that has a rate limit or a congestion control.
struct Pace {
  struct InFlight {
    roce::Psn end_psn;
    std::uint64_t sent_bytes = 0;  ///< With this packet.
  };

  double limit = 0;  ///< Bits a second; zero for none.
  std::unique_ptr<CongestionControl> control;
  Time last_start = 0;
  std::uint32_t last_bytes = 0;
  Time due = 0;            ///< When its next packet may start, as last worked out.
  Time waiting_since = 0;  ///< For that or for its window.
  Time next_cnp_at = 0;    ///< The earliest that it sends another.

  // Only for a control that takes ACKs.
  Fifo<InFlight> in_flight;
  std::uint64_t sent_bytes = 0;
  std::uint64_t acknowledged_bytes = 0;
  bool window_is_full = false;  ///< And an ACK has been asked for.
  bool asked_for_ack = false;
};

/// What a reset wipes of a QP's transmit side.
struct SendState {
  Requester requester;
  Completer completer;
  bool registering = false;  ///< A fast registration is reading its page list.
  Time doorbell_at = 0;      ///< Of the latest doorbell that waits for the context cache.

  Time busy_until = 0;  ///< With its last packet, by the costs of one QP.
  std::unique_ptr<Pace> pace;
  std::uint64_t virtual_time = 0;  ///< When its next packet is due, if QPs have weights.
  std::uint8_t priority = 0;
  std::uint8_t weight = 1;
  Stage waited_for = Stage::schedule;  ///< Since its last turn.
  Time held_until = kNever;            ///< If it is among the HeldQps.
  Time starved_since = 0;
  std::uint32_t wqes_in_table = 0;
  Starvation starvation = Starvation::none;
  bool scheduled = false;
  bool responder_has_turn = false;
  /// The position of its latest ACK in the port's queue.
  std::uint64_t queued_reply = ~std::uint64_t{0};
};

/// The transmit side of a QP.
struct SendContext : QpContext, SendState {
  explicit SendContext(SendQueue::Services& services) : queue(services, requester) {}

  /// Forgets all work without a trace, and starts afresh for `next`, which is null if there is
  /// none.
  void restart(QueuePair* next) {
    qp = next;
    ++epoch;
    static_cast<SendState&>(*this) = {};
    queue.restart(next);
  }

  std::uint32_t engine = 0;
  SendQueue queue;
};

using SendRef = QpRef<SendContext>;
using SendContexts = SlotTable<SendContext>;

}  // namespace pvrdma
