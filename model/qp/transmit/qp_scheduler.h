#pragma once

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// Chooses which of a send engine's QPs sends the next packet: round robin, a packet each. The
/// engine knows no other order, so weights, priorities and pacing belong here.
class QpScheduler {
 public:
  struct Turn {
    SendRef context;
    Time since = 0;
  };

  /// The QP has something to send. It is added again after each turn, for as long as it has.
  void add(SendContext& context) { turns_.push({SendRef(context), now()}); }
  /// The earliest time of the next turn, or kNever.
  Time next_turn_at() const { return turns_.empty() ? kNever : 0; }
  Turn take_turn() { return turns_.pop(); }

 private:
  Fifo<Turn> turns_;
};

}  // namespace pvrdma
