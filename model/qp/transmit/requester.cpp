#include "model/qp/transmit/requester.h"

#include <algorithm>

#include "model/roce/syndrome.h"

namespace pvrdma {
namespace {

using roce::Family;
using roce::Opcode;

/// Beyond this many outstanding PSNs, earlier and later cannot be told apart.
constexpr std::uint32_t kPsnWindow = (1U << 23) - 1;

bool has_immediate(const SendWqe& wqe) {
  return wqe.header.opcode == abi::WrOpcode::send_with_imm ||
         wqe.header.opcode == abi::WrOpcode::rdma_write_with_imm;
}

/// SEND and WRITE opcodes both run FIRST, MIDDLE, LAST, LAST with immediate, ONLY, and so on.
Opcode message_opcode(const SendWqe& wqe, bool first, bool last) {
  if (last && wqe.header.opcode == abi::WrOpcode::send_with_inv) {
    return first ? Opcode::send_only_invalidate : Opcode::send_last_invalidate;
  }
  const auto base =
      static_cast<int>(wqe.family == Family::send ? Opcode::send_first : Opcode::write_first);
  if (!last) return static_cast<Opcode>(base + (first ? 0 : 1));
  return static_cast<Opcode>(base + (first ? 4 : 2) + (has_immediate(wqe) ? 1 : 0));
}

void describe_atomic(const SendWqe& wqe, roce::Headers& headers) {
  const abi::AtomicOperands& operands = wqe.header.wr.atomic;
  const bool add = wqe.header.opcode == abi::WrOpcode::atomic_fetch_and_add;
  headers.opcode = add ? Opcode::fetch_add : Opcode::compare_swap;
  headers.address = operands.remote_addr;
  headers.rkey = operands.rkey;
  headers.swap_or_add = add ? operands.compare_add : operands.swap;
  headers.compare = add ? 0 : operands.compare_add;
}

void describe_datagram(const SendWqe& wqe, const QueuePair& qp, roce::Headers& headers) {
  constexpr std::uint32_t kUseOwnQkey = 1U << 31;
  const abi::UdOperands& operands = wqe.header.wr.ud;
  headers.opcode = has_immediate(wqe) ? Opcode::ud_send_only_imm : Opcode::ud_send_only;
  headers.ack_request = false;
  headers.dest_qpn = operands.remote_qpn;
  headers.qkey = (operands.remote_qkey & kUseOwnQkey) != 0 ? qp.attr.qkey : operands.remote_qkey;
  headers.source_qpn = qp.qpn;
}

}  // namespace

SendWait Requester::blocker(const QueuePair& qp, bool may_start) const {
  if (rnr_waiting_) return SendWait::rnr;
  if (cursor_ == wqes_.size()) return SendWait::no_work;
  if (current_is_fresh() && !may_start) return SendWait::state;
  const SendWqe& wqe = wqes_[cursor_];
  // Failures and local operations take effect in order, so not before earlier work is done.
  if (wqe.status != abi::WcStatus::success || wqe.family == Family::unknown) {
    return cursor_ == 0 ? SendWait::none : SendWait::earlier_work;
  }
  return current_is_fresh() ? start_blocker(wqe, qp) : SendWait::none;
}

SendWait Requester::start_blocker(const SendWqe& wqe, const QueuePair& qp) const {
  // With nothing in flight, no ACK need ever come to lift a limit, so none applies.
  if (started_ == 0) return SendWait::none;
  if (wqe.has_flag(abi::kSendFence) && reads_in_flight_ > 0) return SendWait::fence;
  if (wqe.expects_data() && reads_in_flight_ >= qp.attr.max_rd_atomic) return SendWait::read_limit;
  if (wqe.uses_receive && !credits_unlimited_ &&
      static_cast<std::int32_t>(receive_limit_ - receives_started_) <= 0) {
    return SendWait::credit;
  }
  if (static_cast<std::uint32_t>(fresh_ - wqes_.front().first_psn) +
          roce::packets_in(wqe.length, qp.mtu) >
      kPsnWindow) {
    return SendWait::window;
  }
  return SendWait::none;
}

void Requester::start_current(std::uint32_t mtu) {
  SendWqe& wqe = current();
  wqe.first_psn = next_;
  wqe.packets = roce::packets_in(wqe.length, mtu);
  ++started_;
  if (wqe.expects_data()) ++reads_in_flight_;
  if (wqe.uses_receive) ++receives_started_;
}

RequestPacket Requester::next_packet(const QueuePair& qp, std::uint32_t ack_every) {
  const SendWqe& wqe = current();
  const auto index = static_cast<std::uint32_t>(next_ - wqe.first_psn);
  const bool last = wqe.expects_data() || index + 1 == wqe.packets;

  RequestPacket packet;
  packet.offset = index * qp.mtu;
  packet.size = wqe.expects_data() ? 0 : std::min(qp.mtu, wqe.length - packet.offset);
  packet.end_psn = last ? wqe.end_psn() : next_ + 1;
  roce::Headers& headers = packet.headers;
  headers.psn = next_;
  headers.dest_qpn = qp.attr.dest_qp_num;
  headers.ack_request = last || (index + 1) % ack_every == 0;
  headers.solicited =
      last && wqe.has_flag(abi::kSendSolicited) && (wqe.uses_receive || !qp.reliable());
  headers.immediate = wqe.header.ex;
  if (wqe.family == Family::atomic) {
    describe_atomic(wqe, headers);
  } else if (wqe.family == Family::datagram) {
    describe_datagram(wqe, qp, headers);
  } else {
    headers.opcode =
        wqe.family == Family::read ? Opcode::read_request : message_opcode(wqe, index == 0, last);
    // A resumed READ asks for the rest.
    headers.address = wqe.header.wr.rdma.remote_addr + packet.offset;
    headers.rkey = wqe.header.wr.rdma.rkey;
    headers.length = wqe.length - packet.offset;
  }

  next_ = packet.end_psn;
  if (next_ - fresh_ > 0) fresh_ = next_;
  if (last) ++cursor_;
  return packet;
}

bool Requester::abort(std::uint32_t sequence, abi::WcStatus status) {
  const std::uint32_t index = sequence - retired_;
  if (index >= started_) return false;
  wqes_[index].status = status;
  cursor_ = std::min(cursor_, index);
  return true;
}

bool Requester::note_transmitted(roce::Psn end_psn, bool expects_response) {
  transmitted_since_rewind_ = true;
  if (expects_response && end_psn - awaited_ > 0) awaited_ = end_psn;
  if (end_psn - on_wire_ <= 0) return true;
  on_wire_ = end_psn;
  return false;
}

bool Requester::acknowledge(roce::Psn end) {
  for (std::uint32_t i = 0; i < started_ && end - unacked_ > 0; ++i) {
    const SendWqe& wqe = wqes_[i];
    if (wqe.end_psn() - unacked_ <= 0) continue;
    if (wqe.expects_data()) return false;
    advance_to(wqe.end_psn() - end < 0 ? wqe.end_psn() : end);
  }
  return true;
}

const SendWqe& Requester::first_unacked() const {
  std::uint32_t index = 0;
  while (wqes_[index].end_psn() - unacked_ <= 0) ++index;
  return wqes_[index];
}

void Requester::advance_to(roce::Psn psn) {
  unacked_ = psn;
  if (awaited_ - psn < 0) awaited_ = psn;
  // After a rewind, an ACK for the first attempt can overtake the second.
  if (next_ - psn < 0) seek_unacked();
}

void Requester::seek_unacked() {
  next_ = unacked_;
  cursor_ = 0;
  while (cursor_ < started_ && wqes_[cursor_].end_psn() - unacked_ <= 0) ++cursor_;
}

void Requester::retire_oldest() {
  if (started_ > 0) {
    --started_;
    if (oldest().expects_data()) --reads_in_flight_;
    if (oldest().uses_receive) ++receives_retired_;
  }
  if (cursor_ > 0) --cursor_;
  ++retired_;
  wqes_.drop_front();
}

void Requester::grant_credits(std::uint8_t code) {
  credits_unlimited_ = code == roce::kNoCreditInformation;
  if (credits_unlimited_) return;
  const std::uint32_t limit = receives_retired_ + roce::kCredits[code];
  if (static_cast<std::int32_t>(limit - receive_limit_) > 0) receive_limit_ = limit;
}

void Requester::rewind() {
  seek_unacked();
  awaited_ = unacked_;
  transmitted_since_rewind_ = false;
  discard_launched();
}

}  // namespace pvrdma
