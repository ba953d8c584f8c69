#include "model/qp/transmit/acknowledgements.h"

#include <fmt/core.h>

#include "model/abi/bytes.h"
#include "model/roce/syndrome.h"

namespace pvrdma {

Acknowledgements::Acknowledgements(QpEnvironment& env, const SendContexts& contexts,
                                   const SendEngines& engines, Retirement& retirement,
                                   PayloadWriter& writer, WqeTable& wqes, const Pacer& pacer)
    : env_(env),
      contexts_(contexts),
      engines_(engines),
      retirement_(retirement),
      writer_(writer),
      wqes_(wqes),
      pacer_(pacer),
      ack_timers_([this](std::uint32_t handle) { on_timeout(contexts_[handle]); }),
      rnr_timers_([this](std::uint32_t handle) { on_rnr_over(contexts_[handle]); }),
      retry_signal_(env.scope.signal("qp.retry_qp", 16)) {}

void Acknowledgements::on_transmitted(const SendContext& context) {
  if (!ack_timers_.running(context.qp->handle)) restart_ack_timer(context);
}

void Acknowledgements::restart_ack_timer(const SendContext& context) {
  const QueuePair& qp = *context.qp;
  if (qp.attr.timeout != 0 && context.requester.awaiting_response()) {
    ack_timers_.start(qp.handle, now() + roce::ack_timeout_ns(qp.attr.timeout) * kNanosecond);
  } else {
    ack_timers_.stop(qp.handle);
  }
}

void Acknowledgements::stop_timers(const SendContext& context) {
  ack_timers_.stop(context.qp->handle);
  rnr_timers_.stop(context.qp->handle);
}

bool Acknowledgements::on_response(std::uint32_t handle, const Inbound& inbound) {
  SendContext& context = contexts_[handle];
  if (!wqes_.has_wqes_for(context, inbound.packet)) return false;
  const std::uint8_t syndrome = inbound.packet.headers.syndrome;
  const Verdict verdict =
      context.completer.on_response(inbound.packet, *context.qp, context.requester);
  retirement_.retire_acknowledged(context, &inbound);
  if (context.qp->flushes_sends()) return true;

  switch (verdict.action) {
    case Verdict::Action::ignore: ++stale_responses_; break;
    case Verdict::Action::acknowledged:
      context.requester.grant_credits(syndrome & roce::kSyndromeCodeMask);
      break;
    case Verdict::Action::place_data: place_data(context, inbound); break;
    case Verdict::Action::resend:
      if (context.pace) Pacer::on_rewind(context, true);
      report_retry(context);
      break;
    case Verdict::Action::wait_rnr:
      if (context.pace) Pacer::on_rewind(context, false);
      rnr_timers_.start(
          context.qp->handle,
          now() + roce::rnr_wait_us(syndrome & roce::kSyndromeCodeMask) * kMicrosecond);
      break;
    case Verdict::Action::fail:
      if (verdict.status == abi::WcStatus::bad_resp_err) {
        env_.scope.diagnose(
            "bad_response",
            fmt::format("QP {}: {} with syndrome {:#x} and payload length {} does not answer the "
                        "request at PSN {}",
                        context.qp->handle, roce::info_of(inbound.packet.headers.opcode).name,
                        syndrome, inbound.packet.payload.size(),
                        inbound.packet.headers.psn.value()),
            now());
      }
      retirement_.finish_oldest(context, verdict.status);
      break;
  }
  if (context.pace) pacer_.on_response(context, *inbound.frame);
  if (verdict.progress) env_.scope.monitor().note_progress(now());
  // A late copy of the refused packet has found a receive.
  if (verdict.progress && verdict.action != Verdict::Action::wait_rnr) {
    rnr_timers_.stop(context.qp->handle);
    context.requester.set_rnr_waiting(false);
  }
  if (verdict.progress || !context.requester.awaiting_response()) restart_ack_timer(context);
  engines_.wake(context);
  return true;
}

void Acknowledgements::place_data(SendContext& context, const Inbound& inbound) {
  Requester& requester = context.requester;
  const SendWqe& wqe = requester.oldest();
  const roce::Headers& headers = inbound.packet.headers;
  const bool atomic = wqe.family == roce::Family::atomic;
  const FrameRef frame =
      atomic ? Frame::copy_of(abi::bytes_of(headers.swap_or_add)) : inbound.frame;
  const std::span<const std::uint8_t> data = atomic ? frame->bytes() : inbound.packet.payload;
  const std::uint32_t offset =
      static_cast<std::uint32_t>(headers.psn - wqe.first_psn) * context.qp->mtu;
  if (!env_.memory.map({context.qp->pd, abi::kAccessLocalWrite}, wqe.sges, offset,
                       static_cast<std::uint32_t>(data.size()))) {
    retirement_.fail_oldest(context, abi::WcStatus::loc_prot_err, env_.memory.fault());
    return;
  }
  const bool last = headers.psn + 1 == wqe.end_psn();
  writer_.scatter(context.handle(), frame, data,
                  last ? env_.operation(*context.qp, requester.oldest_sequence()) : OperationId{});
  requester.acknowledge_response();
  if (!last) return;
  retirement_.retire_acknowledged(context, &inbound);
  requester.grant_credits(headers.syndrome & roce::kSyndromeCodeMask);
}

void Acknowledgements::on_timeout(SendContext& context) {
  ++timeouts_;
  const Verdict verdict = context.completer.on_timeout(*context.qp, context.requester);
  if (verdict.action == Verdict::Action::fail) {
    retirement_.finish_oldest(context, verdict.status);
    return;
  }
  if (context.pace) Pacer::on_rewind(context, true);
  report_retry(context);
  engines_.wake(context);
}

void Acknowledgements::on_rnr_over(SendContext& context) {
  context.requester.set_rnr_waiting(false);
  report_retry(context);
  engines_.wake(context);
}

void Acknowledgements::report_retry(const SendContext& context) const {
  const Requester& requester = context.requester;
  retry_signal_.span(context.qp->handle, now(), now());
  for (std::uint32_t sequence = requester.oldest_sequence(); sequence != requester.fresh_sequence();
       ++sequence) {
    env_.scope.milestone(env_.operation(*context.qp, sequence), Stage::retry, now(), kNever);
  }
}

}  // namespace pvrdma
