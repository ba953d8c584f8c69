#include "model/qp/receive_work.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/options.h"
#include "model/qp/datapath.h"
#include "model/qp/fast_registration.h"
#include "model/roce/syndrome.h"
#include "model/roce/wire_format.h"

namespace pvrdma {
namespace {

/// The 40 bytes that start a datagram's buffer: its network header, with zeros before an IPv4 one.
FrameRef network_header_of(const Inbound& inbound) {
  const std::size_t size = inbound.packet.route.encapsulation == roce::Encapsulation::ipv4
                               ? roce::kIpv4Size
                               : abi::kGrhSize;
  FrameRef header = Frame::allocate(abi::kGrhSize);
  std::ranges::fill(header->bytes(), 0);
  std::ranges::copy(inbound.frame->bytes().subspan(roce::kEthernetHeaderSize, size),
                    header->bytes().last(size).begin());
  return header;
}

}  // namespace

bool ReceiveWork::on_request(Connection& connection, const Inbound& inbound) {
  if (connection.refusal) return true;
  if (connection.awaits_atomic) return false;
  if (connection.qp->state() == abi::QpState::rtr && !std::exchange(connection.established, true)) {
    path_.raise(abi::EventType::comm_est, connection.qp->handle);
  }
  switch (connection.responder.classify(inbound.packet.headers.psn)) {
    case Responder::Arrival::expected: return on_expected(connection, inbound);
    case Responder::Arrival::duplicate: on_duplicate(connection, inbound); break;
    case Responder::Arrival::gap:
      path_.replies.ask_again(connection, roce::kSequenceNak);
      [[fallthrough]];
    case Responder::Arrival::ignored: ++path_.counters.out_of_sequence; break;
  }
  return true;
}

void ReceiveWork::on_duplicate(Connection& connection, const Inbound& inbound) {
  ++path_.counters.duplicates;
  const roce::Family family = roce::info_of(inbound.packet.headers.opcode).family;
  if (family == roce::Family::read || family == roce::Family::atomic) {
    connection.responder.repeat(inbound.packet, connection.qp->mtu, inbound.operation);
    path_.wake(connection);
  } else {
    path_.replies.acknowledge(connection);
  }
}

bool ReceiveWork::on_expected(Connection& connection, const Inbound& inbound) {
  const roce::Packet& packet = inbound.packet;
  const QueuePair& qp = *connection.qp;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  std::optional<Refusal> refusal = connection.responder.check_opcode(packet, qp);
  if (!refusal && takes_receive(info)) {
    const ReceiveQueue::Supply supply = hold_receive(connection, inbound);
    if (supply == ReceiveQueue::Supply::none)
      path_.replies.ask_again(connection, roce::kRnrNak | qp.attr.min_rnr_timer);
    if (supply != ReceiveQueue::Supply::taken) return supply == ReceiveQueue::Supply::none;
  }
  if (!refusal)
    refusal = connection.responder.check_memory(packet, qp, connection.receive, path_.memory);
  if (!refusal && info.has(roce::OpcodeInfo::kIeth)) {
    std::string problem = invalidate_key(path_.objects, qp.pd, packet.headers.immediate);
    if (!problem.empty()) refusal = access_refusal(std::move(problem));
  }
  if (refusal) {
    path_.replies.refuse(connection, std::move(*refusal), packet.headers.psn);
  } else {
    execute(connection, inbound);
  }
  return true;
}

ReceiveQueue::Supply ReceiveWork::hold_receive(Connection& connection, const Inbound& inbound) {
  if (connection.receives == nullptr) return ReceiveQueue::Supply::none;
  const ReceiveQueue::Supply supply =
      connection.receives->take(connection, inbound.decoded_at, connection.receive);
  connection.holds_receive = supply == ReceiveQueue::Supply::taken;
  return supply;
}

void ReceiveWork::execute(Connection& connection, const Inbound& inbound) {
  const roce::Packet& packet = inbound.packet;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  if (now() > inbound.decoded_at && !connection.holds_receive)
    path_.scope.milestone(inbound.operation, Stage::receive, now(), kNever);
  if (connection.holds_receive)
    path_.scope.milestone(inbound.operation, Stage::recv_wqe_fetch, now());
  connection.responder.accept(packet, *connection.qp, inbound.operation);
  if (info.family == roce::Family::atomic) {
    path_.atomics.submit(connection, inbound);
    return;
  }
  if (info.family == roce::Family::read) {
    path_.wake(connection);
    return;
  }

  const bool in_cqe = fits_in_cqe(connection, packet);
  if (!in_cqe)
    path_.scatter(connection, inbound.frame, packet.payload, inbound.operation.on(Branch::delivery),
                  packet.headers.psn);
  if (connection.holds_receive && info.has(roce::OpcodeInfo::kLast)) {
    abi::Cqe cqe{.opcode = info.family == roce::Family::send ? abi::WcOpcode::recv
                                                             : abi::WcOpcode::recv_rdma_with_imm,
                 .byte_len = connection.responder.received()};
    if (info.has(roce::OpcodeInfo::kIeth))
      cqe.wc_flags = connection.qp->user ? abi::kWcUserWithInvalidate : abi::kWcWithInvalidate;
    complete_held(connection, inbound, cqe,
                  in_cqe ? packet.payload : std::span<const std::uint8_t>());
  }
  if (packet.headers.ack_request) path_.replies.acknowledge(connection);
}

bool ReceiveWork::fits_in_cqe(const Connection& connection, const roce::Packet& packet) const {
  if (!path_.options.recv_in_cqe || packet.payload.size() > abi::kMaxRecvInCqe) return false;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  const CompletionQueue* cq = path_.objects.cqs.find(connection.qp->recv_cq);
  return info.family == roce::Family::send && info.has(roce::OpcodeInfo::kFirst) &&
         connection.receives == &connection.own_receives && cq != nullptr && cq->carries_payload;
}

bool ReceiveWork::on_datagram(Connection& connection, const Inbound& inbound) {
  const ReceiveQueue::Supply supply = hold_receive(connection, inbound);
  if (supply == ReceiveQueue::Supply::none) drop(inbound);
  if (supply != ReceiveQueue::Supply::taken) return supply == ReceiveQueue::Supply::none;
  path_.scope.milestone(inbound.operation, Stage::recv_wqe_fetch, now());

  const roce::Packet& packet = inbound.packet;
  const auto size = static_cast<std::uint32_t>(packet.payload.size());
  if (const std::optional<Refusal> refusal =
          map_receive(connection.receive, 0, abi::kGrhSize + size, path_.memory)) {
    path_.scope.diagnose("refused_request",
                         fmt::format("QP {}: {}", connection.qp->handle, refusal->reason), now());
    drop(inbound);
    fail_held(connection, refusal->receive_status);
    // Any stranger can send a datagram that is too long, so that must not stop the QP.
    if (refusal->receive_status != abi::WcStatus::loc_len_err)
      path_.states.fail(connection, std::nullopt);
    return true;
  }
  path_.scope.monitor().report(inbound.operation, Fate::received);
  const FrameRef header = network_header_of(inbound);
  map_receive(connection.receive, 0, abi::kGrhSize, path_.memory);
  path_.scatter(connection, header, header->bytes(), {});
  map_receive(connection.receive, abi::kGrhSize, size, path_.memory);
  path_.scatter(connection, inbound.frame, packet.payload, inbound.operation.on(Branch::delivery));
  complete_held(connection, inbound,
                {.opcode = abi::WcOpcode::recv,
                 .byte_len = abi::kGrhSize + size,
                 .src_qp = packet.headers.source_qpn,
                 .wc_flags = abi::kWcGrh | (connection.qp->user ? 0 : abi::kWcWithNetworkHdrType),
                 .network_hdr_type = static_cast<std::uint8_t>(packet.route.encapsulation)});
  return true;
}

void ReceiveWork::drop(const Inbound& inbound) const {
  if (!roce::is_reliable(inbound.packet.headers.opcode)) ++path_.counters.datagrams_dropped;
  path_.scope.monitor().report(inbound.operation, Fate::dropped);
}

void ReceiveWork::complete_held(Connection& connection, const Inbound& inbound, abi::Cqe cqe,
                                std::span<const std::uint8_t> payload) {
  const roce::Headers& headers = inbound.packet.headers;
  cqe.wr_id = connection.receive.wr_id;
  cqe.qp = connection.qp->handle;
  cqe.imm_data = headers.immediate;
  if (roce::info_of(headers.opcode).has(roce::OpcodeInfo::kImm)) cqe.wc_flags |= abi::kWcWithImm;
  release_held(connection);
  path_.completions.submit(connection.qp->recv_cq, cqe, headers.solicited,
                           inbound.operation.on(Branch::delivery), payload);
}

void ReceiveWork::fail_held(Connection& connection, abi::WcStatus status) {
  release_held(connection);
  path_.completions.fail_receive(*connection.qp, connection.receive.wr_id, status);
}

void ReceiveWork::release_held(Connection& connection) {
  connection.holds_receive = false;
  if (connection.receives != nullptr) connection.receives->release_taken();
}

}  // namespace pvrdma
