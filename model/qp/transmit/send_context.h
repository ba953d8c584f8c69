#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "model/qp/common/qp_context.h"
#include "model/qp/transmit/completer.h"
#include "model/qp/transmit/dcqcn.h"
#include "model/qp/transmit/requester.h"
#include "model/qp/transmit/send_queue.h"

namespace pvrdma {

/// What keeps a QP with posted requests from sending.
enum class Starvation : std::uint8_t { read_limit, credit, rnr, prefetch, none };

/// Of a QP that has a rate limit, or has met congestion.
struct Pace {
  double limit = 0;  ///< Bits a second; zero for none.
  std::optional<Dcqcn> dcqcn;
  Time last_start = 0;
  std::uint32_t last_bytes = 0;
  Time next_cnp_at = 0;  ///< The earliest that it sends another.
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
  bool was_paced = false;  ///< It has waited for its pace since its last turn.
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
