#include "model/qp/receive/responder.h"

#include <algorithm>
#include <utility>

#include "model/core/complaint.h"
#include "model/roce/syndrome.h"

namespace pvrdma {
namespace {

using roce::Family;
using roce::OpcodeInfo;

Refusal invalid_request(abi::EventType event, std::string reason) {
  return {roce::kInvalidRequestNak, event, abi::WcStatus::rem_inv_req_err, std::move(reason)};
}

std::uint32_t rights_for(Family family) {
  switch (family) {
    case Family::write: return abi::kAccessRemoteWrite;
    case Family::read: return abi::kAccessRemoteRead;
    case Family::atomic: return abi::kAccessRemoteAtomic;
    default: return 0;
  }
}

abi::Sge remote_range(const roce::Headers& headers) {
  return {headers.address, headers.length, headers.rkey};
}

roce::Opcode read_response_opcode(bool first, bool last) {
  if (last) return first ? roce::Opcode::read_response_only : roce::Opcode::read_response_last;
  return first ? roce::Opcode::read_response_first : roce::Opcode::read_response_middle;
}

}  // namespace

Refusal access_refusal(std::string reason) {
  return {roce::kRemoteAccessNak, abi::EventType::qp_access_err, abi::WcStatus::loc_access_err,
          std::move(reason)};
}

Refusal operation_refusal(abi::WcStatus status, std::string reason) {
  return {roce::kRemoteOperationNak, abi::EventType::qp_fatal, status, std::move(reason)};
}

Responder::Arrival Responder::classify(roce::Psn psn) {
  if (psn == expected_) {
    silent_ = false;
    return Arrival::expected;
  }
  if (psn - expected_ < 0) return Arrival::duplicate;
  return std::exchange(silent_, true) ? Arrival::ignored : Arrival::gap;
}

std::optional<Refusal> Responder::check_opcode(const roce::Packet& packet,
                                               const QueuePair& qp) const {
  const OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  const std::size_t size = packet.payload.size();
  const std::size_t limit = info.has(OpcodeInfo::kPayload) ? qp.mtu : 0;
  std::string reason;
  if (info.family == Family::unknown) {
    reason = complaint("opcode {:#x} is not supported", static_cast<int>(packet.headers.opcode));
  } else if (in_progress_ != (info.has(OpcodeInfo::kFirst) ? Family::unknown : info.family)) {
    reason = complaint("opcode {} is out of order", info.name);
  } else if ((rights_for(info.family) & ~qp.attr.qp_access_flags) != 0) {
    reason = complaint("opcode {} is barred by qp_access_flags {:#x}", info.name,
                       qp.attr.qp_access_flags);
  } else if (size > limit || (size < limit && !info.has(OpcodeInfo::kLast))) {
    reason = complaint("payload length of {} is {}; it must be {} {}", info.name, size,
                       info.has(OpcodeInfo::kLast) ? "at most" : "exactly", limit);
  } else {
    return std::nullopt;
  }
  return invalid_request(abi::EventType::qp_req_err, std::move(reason));
}

std::optional<Refusal> Responder::check_memory(const roce::Packet& packet, const QueuePair& qp,
                                               const RecvWqe& receive, MemoryAccess& memory) const {
  switch (roce::info_of(packet.headers.opcode).family) {
    case Family::send:
      return map_receive(receive, in_progress_ == Family::send ? received_ : 0,
                         static_cast<std::uint32_t>(packet.payload.size()), memory);
    case Family::write: return check_write(packet, qp, memory);
    default: return check_read_or_atomic(packet, qp, memory);
  }
}

std::optional<Refusal> Responder::check_write(const roce::Packet& packet, const QueuePair& qp,
                                              MemoryAccess& memory) const {
  const OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  const bool first = info.has(OpcodeInfo::kFirst);
  const abi::Sge whole = first ? remote_range(packet.headers) : write_;
  const std::uint32_t offset = first ? 0 : received_;
  const auto size = static_cast<std::uint32_t>(packet.payload.size());
  const std::uint32_t rest = whole.length - offset;
  if (!memory.map({qp.pd, abi::kAccessRemoteWrite}, {&whole, 1}, offset,
                  std::min(std::max(size, 1U), rest))) {
    return access_refusal(memory.fault());
  }
  if (info.has(OpcodeInfo::kLast) ? size != rest : size >= rest) {
    return invalid_request(
        abi::EventType::qp_access_err,
        complaint("{} has {} bytes where {} are left of the RETH length", info.name, size, rest));
  }
  return std::nullopt;
}

std::optional<Refusal> Responder::check_read_or_atomic(const roce::Packet& packet,
                                                       const QueuePair& qp,
                                                       MemoryAccess& memory) const {
  const roce::Headers& headers = packet.headers;
  const std::uint32_t limit = qp.attr.max_dest_rd_atomic;
  if (limit == 0 || (answers_.size() >= limit && !answers_[answers_.size() - limit].sent_once)) {
    return invalid_request(abi::EventType::qp_access_err,
                           complaint("more READs and atomics than max_dest_rd_atomic, {}", limit));
  }
  if (headers.opcode == roce::Opcode::read_request) {
    if (!memory.allows({qp.pd, abi::kAccessRemoteRead}, remote_range(headers)))
      return access_refusal(memory.fault());
    return std::nullopt;
  }
  if (!memory.map({qp.pd, abi::kAccessRemoteAtomic},
                  {headers.address, sizeof(std::uint64_t), headers.rkey}))
    return access_refusal(memory.fault());
  if (headers.address % sizeof(std::uint64_t) != 0) {
    return invalid_request(
        abi::EventType::qp_access_err,
        complaint("an atomic's address is {:#x}; it must be a multiple of 8", headers.address));
  }
  return std::nullopt;
}

void Responder::accept(const roce::Packet& packet, const QueuePair& qp, OperationId operation) {
  const roce::Headers& headers = packet.headers;
  const OpcodeInfo& info = roce::info_of(headers.opcode);
  if (info.has(OpcodeInfo::kFirst)) {
    received_ = 0;
    write_ = remote_range(headers);
  }
  received_ += static_cast<std::uint32_t>(packet.payload.size());
  in_progress_ = info.has(OpcodeInfo::kLast) ? Family::unknown : info.family;
  if (info.has(OpcodeInfo::kLast)) msn_ = msn_ + 1;
  if (info.has(OpcodeInfo::kPayload)) {
    acknowledged_ = expected_;
    expected_ = expected_ + 1;
    return;
  }

  while (answers_.size() >= qp.attr.max_dest_rd_atomic) {
    if (answers_.pop().owed) --owed_;
  }
  const bool atomic = info.family == Family::atomic;
  answers_.push({.first_psn = expected_,
                 .packets = roce::packets_in(headers.length, qp.mtu),
                 .msn = msn_,
                 .atomic = atomic,
                 .next_psn = expected_,
                 .rest = remote_range(headers),
                 .operation = operation});
  expected_ = expected_ + answers_.back().packets;
  if (!atomic) owe(answers_.back());
}

void Responder::finish_atomic(std::uint64_t original) {
  answers_.back().original = original;
  owe(answers_.back());
}

void Responder::repeat(const roce::Packet& packet, std::uint32_t mtu, OperationId operation) {
  const roce::Headers& headers = packet.headers;
  const bool atomic = headers.opcode != roce::Opcode::read_request;
  for (std::size_t i = answers_.size(); i-- > 0;) {
    Answer& answer = answers_[i];
    const std::int32_t index = headers.psn - answer.first_psn;
    if (index < 0) continue;
    if (answer.atomic != atomic ||
        static_cast<std::uint32_t>(index) + roce::packets_in(headers.length, mtu) > answer.packets)
      return;
    answer.next_psn = headers.psn;
    answer.rest = remote_range(headers);
    answer.restarting = true;
    answer.operation = operation;
    owe(answer);
    return;
  }
}

void Responder::owe(Answer& answer) {
  if (!std::exchange(answer.owed, true)) ++owed_;
}

ResponsePacket Responder::next_response(std::uint32_t mtu) {
  std::size_t index = 0;
  while (!answers_[index].owed) ++index;
  Answer& answer = answers_[index];

  ResponsePacket packet;
  packet.source = {answer.rest.addr, std::min(answer.rest.length, mtu), answer.rest.lkey};
  packet.operation = answer.operation;
  const bool last = packet.source.length == answer.rest.length;
  packet.headers.opcode = answer.atomic ? roce::Opcode::atomic_acknowledge
                                        : read_response_opcode(answer.restarting, last);
  packet.headers.psn = answer.next_psn;
  packet.headers.msn = answer.msn;
  packet.headers.swap_or_add = answer.original;

  answer.restarting = false;
  answer.next_psn = answer.next_psn + 1;
  answer.rest.addr += packet.source.length;
  answer.rest.length -= packet.source.length;
  if (last) {
    answer.owed = false;
    answer.sent_once = true;
    --owed_;
  }
  return packet;
}

void Responder::cancel_responses() {
  answers_.clear();
  owed_ = 0;
}

std::optional<Refusal> map_receive(const RecvWqe& receive, std::uint32_t offset, std::uint32_t size,
                                   MemoryAccess& memory) {
  if (receive.malformed)
    return operation_refusal(abi::WcStatus::loc_qp_op_err,
                             "the receive WQE's num_sge is above the queue's limit");
  if (size > receive.length - offset) {
    return Refusal{roce::kInvalidRequestNak, abi::EventType::qp_req_err, abi::WcStatus::loc_len_err,
                   complaint("message length is at least {}; the receive WQE holds {}",
                             offset + size, receive.length)};
  }
  if (!memory.map({receive.pd, abi::kAccessLocalWrite}, receive.sges, offset, size)) {
    return operation_refusal(abi::WcStatus::loc_prot_err, memory.fault());
  }
  return std::nullopt;
}

}  // namespace pvrdma
