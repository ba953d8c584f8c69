#include "model/qp/transmit/retirement.h"

#include <fmt/core.h>

#include <optional>

namespace pvrdma {

void Retirement::retire_acknowledged(SendContext& context, const Inbound* response) {
  Requester& requester = context.requester;
  while (requester.oldest_is_acknowledged()) {
    const SendWqe& wqe = requester.oldest();
    if (wqe.status != abi::WcStatus::success) {
      finish_oldest(context, wqe.status);
      return;
    }
    if (response != nullptr && !wqe.expects_data()) report_ack(context, *response);
    retire(context, abi::WcStatus::success);
  }
  context.queue.release(requester.oldest_sequence());
  check_drained(context);
}

// An ACK may cover many requests, so it cannot carry their milestones as a request's packet does.
void Retirement::report_ack(const SendContext& context, const Inbound& response) const {
  const OperationId operation =
      env_.operation(*context.qp, context.requester.oldest_sequence()).on(Branch::completion);
  const FrameTag& tag = response.frame->tag();
  const Scope& scope = env_.scope;
  scope.milestone_of(tag.sender, operation, Stage::ack, tag.arrived, tag.wait);
  scope.milestone(operation, Stage::ack, response.decoded_at - env_.params.rx_latency, kNever);
  scope.milestone(operation, Stage::ack, response.decoded_at);
  if (now() == response.decoded_at) return;
  cache_.report_miss(context.handle(), operation, Stage::ack);
  scope.milestone(operation, Stage::ack, now(), kNever);
}

void Retirement::finish_oldest(SendContext& context, abi::WcStatus status) {
  retire(context, status);
  context.queue.release(context.requester.oldest_sequence());
  if (status == abi::WcStatus::success) {
    check_drained(context);
  } else {
    stop(context);
  }
}

void Retirement::fail_oldest(SendContext& context, abi::WcStatus status,
                             const std::string& reason) {
  diagnose(context, reason);
  finish_oldest(context, status);
}

void Retirement::flush(SendContext& context) {
  Requester& requester = context.requester;
  while (!requester.empty()) retire(context, abi::WcStatus::wr_flush_err);
  requester.abandon();
  context.queue.release(requester.oldest_sequence());
  context.queue.top_up();
}

// The slot is released afterwards, but still before the CQE, which has the slice to pass.
void Retirement::retire(SendContext& context, abi::WcStatus status) {
  const QueuePair& qp = *context.qp;
  Requester& requester = context.requester;
  const SendWqe& wqe = requester.oldest();
  if (status != abi::WcStatus::success || qp.signal_all || wqe.has_flag(abi::kSendSignaled)) {
    completions_.submit(
        qp.send_cq,
        {.wr_id = wqe.header.wr_id,
         .qp = qp.handle,
         .opcode = wqe.completion_opcode,
         .status = status,
         .byte_len = wqe.length,
         .imm_data = qp.send_ring.has_consumer_index ? 0 : requester.oldest_sequence() + 1},
        false, env_.operation(*context.qp, requester.oldest_sequence()).on(Branch::completion));
  }
  env_.scope.monitor().note_progress(now());
  wqes_.retire(context, wqe);
  requester.retire_oldest();
}

void Retirement::diagnose(const SendContext& context, const std::string& reason) const {
  env_.scope.diagnose("bad_wqe", fmt::format("send queue of QP {}: {}", context.qp->handle, reason),
                      now());
}

void Retirement::stop(SendContext& context) {
  if (context.qp->reliable()) {
    errors_.fail(context.handle(), std::nullopt);
    return;
  }
  context.qp->attr.qp_state = abi::QpState::sqe;
  context.qp->attr.sq_draining = 0;
  flush(context);
}

void Retirement::report_if_drained(SendContext& context) {
  if (context.requester.in_flight() > 0 || context.registering) return;
  abi::QpAttr& attr = context.qp->attr;
  attr.sq_draining = 0;
  if (attr.en_sqd_async_notify != 0)
    completions_.raise(abi::EventType::sq_drained, context.handle());
}

}  // namespace pvrdma
