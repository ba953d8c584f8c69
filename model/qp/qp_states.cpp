#include "model/qp/qp_states.h"

#include <utility>

#include "model/qp/datapath.h"

namespace pvrdma {

void QpStates::restart(Connection& connection, QueuePair* qp) {
  if (connection.qp != nullptr) {
    path_.ingress.discard(connection);
    path_.acks.stop_timers(connection);
    const bool shared =
        connection.receives != nullptr && connection.receives != &connection.own_receives;
    if (shared && connection.holds_receive) connection.receives->release_taken();
  }
  ++connection.epoch;
  static_cast<ConnectionState&>(connection) = {};
  connection.qp = qp;
  connection.send_queue.reset(qp != nullptr ? &qp->send_ring : nullptr);
  connection.own_receives.detach();
  if (qp == nullptr) return;

  connection.engine = static_cast<std::uint32_t>(qp->qpn % path_.engines.size());
  if (qp->srq != kNoHandle) {
    connection.receives = path_.shared_queues[qp->srq].get();
  } else if (!qp->recv_ring.pages.empty()) {
    connection.own_receives.serve(connection);
    connection.receives = &connection.own_receives;
  }
}

void QpStates::on_modified(Connection& connection, abi::QpState before, std::uint32_t mask) {
  abi::QpAttr& attr = connection.qp->attr;
  path_.contexts.load(connection);
  if ((mask & abi::kQpRqPsn) != 0) connection.responder.start_at(roce::Psn(attr.rq_psn));
  if ((mask & abi::kQpSqPsn) != 0) connection.requester.start_at(roce::Psn(attr.sq_psn));
  if (attr.qp_state == before) return;
  attr.sq_draining = attr.qp_state == abi::QpState::sqd ? 1 : 0;
  switch (attr.qp_state) {
    case abi::QpState::reset: restart(connection, connection.qp); break;
    case abi::QpState::sqd: check_drained(connection); break;
    case abi::QpState::err: enter_error(connection); break;
    case abi::QpState::rts:
      connection.send_queue.top_up();
      path_.wake(connection);
      break;
    default: break;
  }
}

void QpStates::fail(Connection& connection, std::optional<abi::EventType> event) {
  abi::QpAttr& attr = connection.qp->attr;
  if (attr.qp_state == abi::QpState::err || attr.qp_state == abi::QpState::reset) return;
  attr.qp_state = abi::QpState::err;
  attr.sq_draining = 0;
  if (event) path_.raise(*event, connection.qp->handle);
  enter_error(connection);
}

void QpStates::fail_send(Connection& connection) {
  if (connection.qp->reliable()) {
    fail(connection, std::nullopt);
    return;
  }
  connection.qp->attr.qp_state = abi::QpState::sqe;
  connection.qp->attr.sq_draining = 0;
  path_.sends.flush(connection);
}

void QpStates::fail_for_lost_write(Connection& connection, std::optional<roce::Psn> request) {
  path_.completions.revoke_success(*connection.qp);
  if (request && !std::exchange(connection.lost_write, true)) {
    path_.egress.queue_reply(connection,
                             {roce::kRemoteOperationNak, *request, connection.responder.msn()});
  }
  fail(connection, abi::EventType::qp_fatal);
}

void QpStates::fail_users(const std::vector<QueuePair*>& users) {
  for (const QueuePair* qp : users) fail(*path_.connection(qp->handle), abi::EventType::qp_fatal);
}

void QpStates::enter_error(Connection& connection) {
  path_.acks.stop_timers(connection);
  connection.responder.cancel_responses();
  connection.deferred_reply.reset();
  connection.refusal.reset();
  path_.ingress.resume(connection);

  // The indices are read again, since WQEs can have been posted without a doorbell.
  path_.sends.flush(connection);
  connection.send_queue.read_index({now(), now()});
  if (connection.holds_receive) path_.receives.fail_held(connection, abi::WcStatus::wr_flush_err);
  if (connection.receives == &connection.own_receives) {
    connection.own_receives.flush();
    connection.own_receives.read_index({now(), now()});
  } else {
    path_.raise(abi::EventType::qp_last_wqe_reached, connection.qp->handle);
  }
}

void QpStates::report_if_drained(Connection& connection) {
  if (connection.requester.in_flight() > 0 || connection.registering) return;
  abi::QpAttr& attr = connection.qp->attr;
  attr.sq_draining = 0;
  if (attr.en_sqd_async_notify != 0) path_.raise(abi::EventType::sq_drained, connection.qp->handle);
}

}  // namespace pvrdma
