#include "model/qp/qp_states.h"

namespace pvrdma {

void QpStates::restart(std::uint32_t handle, QueuePair* qp) const {
  SendContext& send = parts_.sends[handle];
  ReceiveContext& receive = parts_.receives[handle];
  if (send.qp != nullptr) {
    parts_.ingress.discard(receive);
    parts_.acks.stop_timers(send);
    parts_.wqes.forget(send);
  }
  receive.restart(qp, parts_.shared_queues);
  send.restart(qp);
  parts_.cache.restart(handle);
  parts_.writer.restart(handle);
  if (qp != nullptr) parts_.engines.assign(send);
}

void QpStates::on_modified(std::uint32_t handle, abi::QpState before, std::uint32_t mask) const {
  SendContext& send = parts_.sends[handle];
  abi::QpAttr& attr = send.qp->attr;
  parts_.cache.load(handle);
  if ((mask & (abi::kQpAv | abi::kQpShare)) != 0) {
    parts_.engines.configure(send);
    parts_.writer.set_priority(handle, send.priority);
  }
  if ((mask & abi::kQpRqPsn) != 0)
    parts_.receives[handle].responder.start_at(roce::Psn(attr.rq_psn));
  if ((mask & abi::kQpSqPsn) != 0) send.requester.start_at(roce::Psn(attr.sq_psn));
  if (attr.qp_state == before) return;
  attr.sq_draining = attr.qp_state == abi::QpState::sqd ? 1 : 0;
  switch (attr.qp_state) {
    case abi::QpState::reset: restart(handle, send.qp); break;
    case abi::QpState::sqd: parts_.retirement.check_drained(send); break;
    case abi::QpState::err: enter_error(handle); break;
    case abi::QpState::rts:
      send.queue.top_up();
      parts_.engines.wake(send);
      break;
    default: break;
  }
}

void QpStates::fail(std::uint32_t handle, std::optional<abi::EventType> event) {
  abi::QpAttr& attr = parts_.sends[handle].qp->attr;
  if (attr.qp_state == abi::QpState::err || attr.qp_state == abi::QpState::reset) return;
  attr.qp_state = abi::QpState::err;
  attr.sq_draining = 0;
  if (event) parts_.completions.raise(*event, handle);
  enter_error(handle);
}

void QpStates::fail_for_lost_write(std::uint32_t handle, std::optional<roce::Psn> request) {
  const ReceiveContext& receive = parts_.receives[handle];
  parts_.completions.revoke_success(*receive.qp);
  if (request) parts_.replies.report_lost_access(receive, *request);
  fail(handle, abi::EventType::qp_fatal);
}

void QpStates::enter_error(std::uint32_t handle) const {
  SendContext& send = parts_.sends[handle];
  ReceiveContext& receive = parts_.receives[handle];
  parts_.acks.stop_timers(send);
  Replies::cancel(receive);
  parts_.ingress.resume(receive);

  parts_.retirement.flush(send);
  // WQEs can have been posted without a doorbell.
  send.queue.read_index({now(), now()});
  parts_.receive_work.flush(receive);
}

}  // namespace pvrdma
