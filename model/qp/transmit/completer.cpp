#include "model/qp/transmit/completer.h"

#include <algorithm>

#include "model/roce/syndrome.h"

namespace pvrdma {
namespace {

Verdict failure_with(abi::WcStatus status) { return {Verdict::Action::fail, status}; }

abi::WcStatus status_of_nak(std::uint8_t syndrome) {
  switch (syndrome) {
    case roce::kInvalidRequestNak: return abi::WcStatus::rem_inv_req_err;
    case roce::kRemoteAccessNak: return abi::WcStatus::rem_access_err;
    case roce::kRemoteOperationNak: return abi::WcStatus::rem_op_err;
    default: return abi::WcStatus::bad_resp_err;
  }
}

/// A resumed READ may be answered from FIRST or from MIDDLE, so only its end is checked.
bool answers(const roce::Packet& packet, const SendWqe& wqe, std::uint32_t mtu) {
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  if ((packet.headers.syndrome & roce::kSyndromeKindMask) != roce::kAck) return false;
  if (info.family == roce::Family::atomic_acknowledge) return wqe.family == roce::Family::atomic;
  const auto index = static_cast<std::uint32_t>(packet.headers.psn - wqe.first_psn);
  return wqe.family == roce::Family::read &&
         info.has(roce::OpcodeInfo::kLast) == (index + 1 == wqe.packets) &&
         packet.payload.size() == std::min(mtu, wqe.length - index * mtu);
}

}  // namespace

Verdict Completer::on_response(const roce::Packet& packet, const QueuePair& qp,
                               Requester& requester) {
  const roce::Headers& headers = packet.headers;
  const bool plain_ack = headers.opcode == roce::Opcode::acknowledge &&
                         (headers.syndrome & roce::kSyndromeKindMask) == roce::kAck;
  if (!requester.is_outstanding(headers.psn)) {
    // A repeat of the latest ACK still brings credits.
    return {plain_ack && headers.psn + 1 == requester.unacked() ? Verdict::Action::acknowledged
                                                                : Verdict::Action::ignore};
  }

  const roce::Psn before = requester.unacked();
  const bool reached = requester.acknowledge(plain_ack ? headers.psn + 1 : headers.psn);
  bool progress = requester.unacked() != before;
  if (progress) note_progress();

  Verdict verdict{Verdict::Action::acknowledged};
  if (!reached) {
    // A response was lost. All those behind it say so too, and only the first may cost a retry.
    verdict = retries_ > 0 || requester.rnr_waiting() ? Verdict{} : on_timeout(qp, requester);
  } else if (!plain_ack) {
    verdict = judge(packet, qp, requester);
  }
  if (verdict.action == Verdict::Action::place_data) {
    note_progress();
    progress = true;
  }
  verdict.progress = progress;
  return verdict;
}

Verdict Completer::judge(const roce::Packet& packet, const QueuePair& qp, Requester& requester) {
  const std::uint8_t syndrome = packet.headers.syndrome;
  if (packet.headers.opcode != roce::Opcode::acknowledge) {
    if (answers(packet, requester.first_unacked(), qp.mtu)) return {Verdict::Action::place_data};
    return failure_with(abi::WcStatus::bad_resp_err);
  }
  const bool rnr = (syndrome & roce::kSyndromeKindMask) == roce::kRnrNak;
  if (!rnr && syndrome != roce::kSequenceNak) return failure_with(status_of_nak(syndrome));
  // Until something is sent again, a NAK can only repeat the one that was acted on.
  if (!requester.transmitted_since_rewind()) return {};
  return rnr ? on_rnr(qp, requester) : on_timeout(qp, requester);
}

Verdict Completer::on_timeout(const QueuePair& qp, Requester& requester) {
  if (retries_ >= qp.attr.retry_cnt) return failure_with(abi::WcStatus::retry_exc_err);
  ++retries_;
  requester.rewind();
  return {Verdict::Action::resend};
}

Verdict Completer::on_rnr(const QueuePair& qp, Requester& requester) {
  if (qp.attr.rnr_retry != roce::kUnlimitedRnrRetry && rnr_retries_ >= qp.attr.rnr_retry) {
    return failure_with(abi::WcStatus::rnr_retry_exc_err);
  }
  ++rnr_retries_;
  // The peer is there. Otherwise light loss during a long wait would add up to a failure.
  retries_ = 0;
  requester.rewind();
  requester.set_rnr_waiting(true);
  return {Verdict::Action::wait_rnr};
}

void Completer::note_progress() { retries_ = rnr_retries_ = 0; }

}  // namespace pvrdma
