#include "model/qp/replies.h"

#include <fmt/core.h>

#include <utility>

#include "model/qp/datapath.h"
#include "model/roce/syndrome.h"

namespace pvrdma {

std::uint8_t Replies::ack_syndrome(const Connection& connection) const {
  if (!path_.params.credits || connection.receives != &connection.own_receives)
    return roce::kAck | roce::kNoCreditInformation;
  return roce::kAck | roce::credit_code(connection.own_receives.available() +
                                        (connection.holds_receive ? 1 : 0));
}

void Replies::acknowledge(Connection& connection) {
  ++path_.counters.acks;
  send(connection,
       {ack_syndrome(connection), connection.responder.acknowledged(), connection.responder.msn()});
}

void Replies::ask_again(Connection& connection, std::uint8_t syndrome) {
  ++(syndrome == roce::kSequenceNak ? path_.counters.sequence_naks : path_.counters.rnr_naks);
  connection.responder.fall_silent();
  send(connection, {syndrome, connection.responder.expected(), connection.responder.msn()});
}

void Replies::refuse(Connection& connection, Refusal refusal, roce::Psn psn) {
  path_.scope.diagnose(
      "refused_request",
      fmt::format("QP {}, PSN {}: {}", connection.qp->handle, psn.value(), refusal.reason), now());
  const Reply nak{refusal.syndrome, psn, connection.responder.msn()};
  connection.refusal = std::move(refusal);
  send(connection, nak);
  if (!connection.deferred_reply) apply_refusal(connection);
}

void Replies::send(Connection& connection, const Reply& reply) {
  if (!has_work(connection) && connection.responses_launched == 0) {
    path_.egress.queue_reply(connection, reply);
    return;
  }
  // A NAK already says all that the ACK of a duplicate would.
  const std::optional<Reply>& waiting = connection.deferred_reply;
  if (waiting && !waiting->is_ack() && reply.is_ack() && reply.psn - waiting->psn < 0) return;
  connection.deferred_reply = reply;
  path_.wake(connection);
}

void Replies::launch(Connection& connection, SendEngine& engine) {
  if (connection.responder.owes_response()) {
    launch_response(connection, engine);
  } else if (const std::optional<Reply> reply =
                 std::exchange(connection.deferred_reply, std::nullopt)) {
    engine.launch(connection, connection.qp->route, reply->headers(*connection.qp), 0).reply =
        *reply;
    ++connection.responses_launched;
    apply_refusal(connection);
  }
}

void Replies::launch_response(Connection& connection, SendEngine& engine) {
  const QueuePair& qp = *connection.qp;
  ResponsePacket response = connection.responder.next_response(qp.mtu);
  // The key is checked for each packet, since the region can go at any time.
  if (!path_.memory.map({qp.pd, abi::kAccessRemoteRead}, response.source)) {
    connection.responder.cancel_responses();
    refuse(connection, access_refusal(path_.memory.fault()), response.headers.psn);
    return;
  }
  response.headers.dest_qpn = qp.attr.dest_qp_num;
  response.headers.syndrome = ack_syndrome(connection);
  const roce::OpcodeInfo& info = roce::info_of(response.headers.opcode);
  if (info.has(roce::OpcodeInfo::kFirst)) {
    path_.contexts.report_miss(connection, response.operation, Stage::schedule);
    path_.scope.milestone(response.operation, Stage::schedule, now(), kNever);
  }
  Outbound& packet = engine.launch(connection, qp.route, response.headers, response.source.length);
  ++connection.responses_launched;
  if (info.has(roce::OpcodeInfo::kLast)) packet.operation = response.operation;
  engine.fetch_payload(path_.memory.pieces(), true);
}

bool Replies::on_leaving(Connection& connection, const Outbound& packet) {
  --connection.responses_launched;
  if (packet.opcode == roce::Opcode::acknowledge &&
      connection.unchecked_writes > path_.dma.writes_ended()) {
    path_.egress.queue_reply(connection, packet.reply);  // To wait there for the page walk.
    return false;
  }
  if (!packet.read_failed) return !connection.lost_write;
  if (connection.is_receiving()) {
    // Straight to the port: what is behind it in the engine is of no use any more.
    path_.egress.queue_reply(connection,
                             {roce::kRemoteOperationNak, packet.psn, connection.responder.msn()});
    path_.states.fail(connection, abi::EventType::qp_fatal);
  }
  return false;
}

void Replies::apply_refusal(Connection& connection) {
  if (!connection.refusal) return;
  std::optional<abi::EventType> event = connection.refusal->event;
  if (connection.holds_receive) {
    path_.receives.fail_held(connection, connection.refusal->receive_status);
    event.reset();
  }
  path_.states.fail(connection, event);
}

}  // namespace pvrdma
