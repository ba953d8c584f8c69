#include "model/qp/acknowledgements.h"

#include <fmt/core.h>

#include "model/abi/bytes.h"
#include "model/qp/datapath.h"
#include "model/roce/syndrome.h"

namespace pvrdma {

Acknowledgements::Acknowledgements(Datapath& path)
    : path_(path),
      ack_timers_([this](std::uint32_t handle) { on_timeout(*path_.connection(handle)); }),
      rnr_timers_([this](std::uint32_t handle) { on_rnr_over(*path_.connection(handle)); }),
      retry_signal_(path.scope.signal("qp.retry_qp", 16)) {}

void Acknowledgements::on_transmitted(const Connection& connection) {
  if (!ack_timers_.running(connection.qp->handle)) restart_ack_timer(connection);
}

void Acknowledgements::restart_ack_timer(const Connection& connection) {
  const QueuePair& qp = *connection.qp;
  if (qp.attr.timeout != 0 && connection.requester.awaiting_response()) {
    ack_timers_.start(qp.handle, now() + roce::ack_timeout_ns(qp.attr.timeout) * kNanosecond);
  } else {
    ack_timers_.stop(qp.handle);
  }
}

void Acknowledgements::stop_timers(const Connection& connection) {
  ack_timers_.stop(connection.qp->handle);
  rnr_timers_.stop(connection.qp->handle);
}

void Acknowledgements::on_response(Connection& connection, const Inbound& inbound) {
  const std::uint8_t syndrome = inbound.packet.headers.syndrome;
  const Verdict verdict =
      connection.completer.on_response(inbound.packet, *connection.qp, connection.requester);
  path_.sends.retire_acknowledged(connection, &inbound);
  if (connection.flushes_sends()) return;

  switch (verdict.action) {
    case Verdict::Action::ignore: ++path_.counters.stale_responses; break;
    case Verdict::Action::acknowledged:
      connection.requester.grant_credits(syndrome & roce::kSyndromeCodeMask);
      break;
    case Verdict::Action::place_data: place_data(connection, inbound); break;
    case Verdict::Action::resend: report_retry(connection); break;
    case Verdict::Action::wait_rnr:
      rnr_timers_.start(
          connection.qp->handle,
          now() + roce::rnr_wait_us(syndrome & roce::kSyndromeCodeMask) * kMicrosecond);
      break;
    case Verdict::Action::fail:
      if (verdict.status == abi::WcStatus::bad_resp_err) {
        path_.scope.diagnose(
            "bad_response",
            fmt::format("QP {}: {} with syndrome {:#x} and payload length {} does not answer the "
                        "request at PSN {}",
                        connection.qp->handle, roce::info_of(inbound.packet.headers.opcode).name,
                        syndrome, inbound.packet.payload.size(),
                        inbound.packet.headers.psn.value()),
            now());
      }
      path_.sends.finish_oldest(connection, verdict.status);
      break;
  }
  if (verdict.progress) path_.scope.monitor().note_progress(now());
  // A late copy of the refused packet has found a receive.
  if (verdict.progress && verdict.action != Verdict::Action::wait_rnr) {
    rnr_timers_.stop(connection.qp->handle);
    connection.requester.set_rnr_waiting(false);
  }
  if (verdict.progress || !connection.requester.awaiting_response()) restart_ack_timer(connection);
  path_.wake(connection);
}

void Acknowledgements::place_data(Connection& connection, const Inbound& inbound) {
  Requester& requester = connection.requester;
  const SendWqe& wqe = requester.oldest();
  const roce::Headers& headers = inbound.packet.headers;
  const bool atomic = wqe.family == roce::Family::atomic;
  const FrameRef frame =
      atomic ? Frame::copy_of(abi::bytes_of(headers.swap_or_add)) : inbound.frame;
  const std::span<const std::uint8_t> data = atomic ? frame->bytes() : inbound.packet.payload;
  const std::uint32_t offset =
      static_cast<std::uint32_t>(headers.psn - wqe.first_psn) * connection.qp->mtu;
  if (!path_.memory.map({connection.qp->pd, abi::kAccessLocalWrite}, wqe.sges, offset,
                        static_cast<std::uint32_t>(data.size()))) {
    path_.sends.fail_oldest(connection, abi::WcStatus::loc_prot_err, path_.memory.fault());
    return;
  }
  const bool last = headers.psn + 1 == wqe.end_psn();
  path_.scatter(connection, frame, data,
                last ? path_.operation(connection, requester.oldest_sequence()) : OperationId{});
  requester.acknowledge_response();
  if (!last) return;
  path_.sends.retire_acknowledged(connection, &inbound);
  requester.grant_credits(headers.syndrome & roce::kSyndromeCodeMask);
}

void Acknowledgements::on_timeout(Connection& connection) {
  ++path_.counters.timeouts;
  const Verdict verdict = connection.completer.on_timeout(*connection.qp, connection.requester);
  if (verdict.action == Verdict::Action::fail) {
    path_.sends.finish_oldest(connection, verdict.status);
    return;
  }
  report_retry(connection);
  path_.wake(connection);
}

void Acknowledgements::on_rnr_over(Connection& connection) {
  connection.requester.set_rnr_waiting(false);
  report_retry(connection);
  path_.wake(connection);
}

void Acknowledgements::report_retry(const Connection& connection) const {
  const Requester& requester = connection.requester;
  retry_signal_.span(connection.qp->handle, now(), now());
  for (std::uint32_t sequence = requester.oldest_sequence(); sequence != requester.fresh_sequence();
       ++sequence) {
    path_.scope.milestone(path_.operation(connection, sequence), Stage::retry, now(), kNever);
  }
}

}  // namespace pvrdma
