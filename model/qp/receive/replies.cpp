#include "model/qp/receive/replies.h"

#include <fmt/core.h>

#include <utility>

#include "model/roce/syndrome.h"

namespace pvrdma {

std::uint8_t Replies::ack_syndrome(const ReceiveContext& context) const {
  if (!env_.params.credits || context.receives != &context.own_receives)
    return roce::kAck | roce::kNoCreditInformation;
  return roce::kAck |
         roce::credit_code(context.own_receives.available() + (context.holds_receive ? 1 : 0));
}

void Replies::acknowledge(ReceiveContext& context, const FrameRef& request) {
  ++acks_;
  send(context,
       {ack_syndrome(context), context.responder.acknowledged(), context.responder.msn(),
        request->telemetry() != nullptr ? request : FrameRef(), std::exchange(context.marks, 0)});
}

void Replies::ask_again(ReceiveContext& context, std::uint8_t syndrome) {
  ++(syndrome == roce::kSequenceNak ? sequence_naks_ : rnr_naks_);
  context.responder.fall_silent();
  send(context, {syndrome, context.responder.expected(), context.responder.msn()});
}

void Replies::refuse(ReceiveContext& context, Refusal refusal, roce::Psn psn) {
  env_.scope.diagnose(
      "refused_request",
      fmt::format("QP {}, PSN {}: {}", context.qp->handle, psn.value(), refusal.reason), now());
  const Reply nak{refusal.syndrome, psn, context.responder.msn()};
  context.refusal = std::move(refusal);
  send(context, nak);
  if (!context.deferred_reply) apply_refusal(context);
}

void Replies::report_lost_access(const ReceiveContext& context, roce::Psn psn) {
  egress_.queue_reply(context.handle(), {roce::kRemoteOperationNak, psn, context.responder.msn()});
}

void Replies::cancel(ReceiveContext& context) {
  context.responder.cancel_responses();
  context.deferred_reply.reset();
  context.refusal.reset();
}

void Replies::send(ReceiveContext& context, const Reply& reply) {
  if (!context.has_reply() && context.responses_launched == 0) {
    egress_.queue_reply(context.handle(), reply);
    return;
  }
  // A NAK already says all that the ACK of a duplicate would.
  const std::optional<Reply>& waiting = context.deferred_reply;
  if (waiting && !waiting->is_ack() && reply.is_ack() && reply.psn - waiting->psn < 0) return;
  const std::uint32_t marks = waiting ? waiting->marks : 0;
  context.deferred_reply.emplace(reply).marks += marks;
  engines_.wake(context.handle());
}

void Replies::launch(std::uint32_t handle, SendEngine& engine) {
  ReceiveContext& context = contexts_[handle];
  if (context.responder.owes_response()) {
    launch_response(context, engine);
  } else if (const std::optional<Reply> reply =
                 std::exchange(context.deferred_reply, std::nullopt)) {
    Outbound& packet = engine.launch(context.qp->route, reply->headers(*context.qp), 0);
    packet.reply = *reply;
    reply->echo_in(*packet.frame);
    ++context.responses_launched;
    apply_refusal(context);
  }
}

void Replies::launch_response(ReceiveContext& context, SendEngine& engine) {
  const QueuePair& qp = *context.qp;
  ResponsePacket response = context.responder.next_response(qp.mtu);
  // The key is checked for each packet, since the region can go at any time.
  if (!env_.memory.map({qp.pd, abi::kAccessRemoteRead}, response.source)) {
    context.responder.cancel_responses();
    refuse(context, access_refusal(env_.memory.fault()), response.headers.psn);
    return;
  }
  response.headers.dest_qpn = qp.attr.dest_qp_num;
  response.headers.syndrome = ack_syndrome(context);
  const roce::OpcodeInfo& info = roce::info_of(response.headers.opcode);
  if (info.has(roce::OpcodeInfo::kFirst)) {
    cache_.report_miss(context.handle(), response.operation, Stage::schedule);
    env_.scope.milestone(response.operation, engine.waited_for(), now(), kNever);
  }
  Outbound& packet = engine.launch(qp.route, response.headers, response.source.length);
  ++context.responses_launched;
  if (info.has(roce::OpcodeInfo::kLast)) packet.operation = response.operation;
  engine.fetch_payload(env_.memory.pieces(), writer_.is_ahead_of_reads(context.handle()));
}

bool Replies::on_leaving(std::uint32_t handle, const Outbound& packet) {
  ReceiveContext& context = contexts_[handle];
  --context.responses_launched;
  if (packet.opcode == roce::Opcode::acknowledge &&
      writer_.unchecked_writes(handle) > env_.dma.writes_ended()) {
    egress_.queue_reply(context.handle(), packet.reply);  // To wait there for the page walk.
    return false;
  }
  if (!packet.read_failed) return !writer_.lost_request(handle);
  if (context.qp->is_receiving()) {
    report_lost_access(context, packet.psn);
    errors_.fail(context.handle(), abi::EventType::qp_fatal);
  }
  return false;
}

void Replies::apply_refusal(ReceiveContext& context) {
  if (!context.refusal) return;
  std::optional<abi::EventType> event = context.refusal->event;
  if (context.holds_receive) {
    context.fail_receive(completions_, context.refusal->receive_status);
    event.reset();
  }
  errors_.fail(context.handle(), event);
}

}  // namespace pvrdma
