#include "model/qp/receive/receive_context.h"

#include <utility>

namespace pvrdma {

void ReceiveContext::restart(QueuePair* next, const SlotTable<ReceiveQueue>& shared_queues) {
  if (holds_receive && receives != &own_receives) release_receive();
  qp = next;
  ++epoch;
  static_cast<ReceiveState&>(*this) = {};
  own_receives.detach();
  if (qp == nullptr) return;
  if (qp->srq != kNoHandle) {
    receives = &shared_queues[qp->srq];
  } else if (!qp->recv_ring.pages.empty()) {
    own_receives.serve(*qp);
    receives = &own_receives;
  }
}

ReceiveQueue::Supply ReceiveContext::hold_receive(Time arrival) {
  if (receives == nullptr) return ReceiveQueue::Supply::none;
  const ReceiveQueue::Supply supply = receives->take(arrival, receive);
  holds_receive = supply == ReceiveQueue::Supply::taken;
  if (supply == ReceiveQueue::Supply::coming && !std::exchange(awaits_receive, true))
    receives->await_supply(*this);
  return supply;
}

void ReceiveContext::release_receive() {
  holds_receive = false;
  if (receives != nullptr) receives->release_taken();
}

void ReceiveContext::fail_receive(CompletionPath& completions, abi::WcStatus status) {
  release_receive();
  completions.fail_receive(*qp, receive.wr_id, status);
}

}  // namespace pvrdma
