#include "model/qp/receive/receive_work.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/abi/options.h"
#include "model/qp/common/fast_regions.h"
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

bool ReceiveWork::on_request(ReceiveContext& context, const Inbound& inbound) {
  if (context.refusal) return true;
  if (context.awaits_atomic) return false;
  if (context.qp->state() == abi::QpState::rtr && !std::exchange(context.established, true)) {
    completions_.raise(abi::EventType::comm_est, context.qp->handle);
  }
  switch (context.responder.classify(inbound.packet.headers.psn)) {
    case Responder::Arrival::expected: return on_expected(context, inbound);
    case Responder::Arrival::duplicate: on_duplicate(context, inbound); break;
    case Responder::Arrival::gap: replies_.ask_again(context, roce::kSequenceNak); [[fallthrough]];
    case Responder::Arrival::ignored: ++out_of_sequence_; break;
  }
  return true;
}

void ReceiveWork::on_duplicate(ReceiveContext& context, const Inbound& inbound) {
  ++duplicates_;
  const roce::Family family = roce::info_of(inbound.packet.headers.opcode).family;
  if (family == roce::Family::read || family == roce::Family::atomic) {
    context.responder.repeat(inbound.packet, context.qp->mtu, inbound.operation);
    replies_.respond(context);
  } else {
    replies_.acknowledge(context, inbound.frame);
  }
}

bool ReceiveWork::on_expected(ReceiveContext& context, const Inbound& inbound) {
  const roce::Packet& packet = inbound.packet;
  const QueuePair& qp = *context.qp;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  std::optional<Refusal> refusal = context.responder.check_opcode(packet, qp);
  if (!refusal && takes_receive(info)) {
    const ReceiveQueue::Supply supply = context.hold_receive(inbound.decoded_at);
    if (supply == ReceiveQueue::Supply::none)
      replies_.ask_again(context, roce::kRnrNak | qp.attr.min_rnr_timer);
    if (supply != ReceiveQueue::Supply::taken) return supply == ReceiveQueue::Supply::none;
  }
  if (!refusal) refusal = context.responder.check_memory(packet, qp, context.receive, env_.memory);
  if (!refusal && info.has(roce::OpcodeInfo::kIeth)) {
    std::string problem = invalidate_key(env_.objects, qp.pd, packet.headers.immediate);
    if (!problem.empty()) refusal = access_refusal(std::move(problem));
  }
  if (refusal) {
    replies_.refuse(context, std::move(*refusal), packet.headers.psn);
  } else {
    execute(context, inbound);
  }
  return true;
}

void ReceiveWork::execute(ReceiveContext& context, const Inbound& inbound) {
  const roce::Packet& packet = inbound.packet;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  if (now() > inbound.decoded_at && !context.holds_receive)
    env_.scope.milestone(inbound.operation, Stage::receive, now(), kNever);
  if (context.holds_receive) env_.scope.milestone(inbound.operation, Stage::recv_wqe_fetch, now());
  context.responder.accept(packet, *context.qp, inbound.operation);
  if (info.family == roce::Family::atomic) {
    atomics_.submit(context, inbound);
    return;
  }
  if (info.family == roce::Family::read) {
    replies_.respond(context);
    return;
  }

  const bool in_cqe = fits_in_cqe(context, packet);
  if (!in_cqe)
    writer_.scatter(context.handle(), inbound.frame, packet.payload,
                    inbound.operation.on(Branch::delivery), packet.headers.psn);
  if (context.holds_receive && info.has(roce::OpcodeInfo::kLast)) {
    abi::Cqe cqe{.opcode = info.family == roce::Family::send ? abi::WcOpcode::recv
                                                             : abi::WcOpcode::recv_rdma_with_imm,
                 .byte_len = context.responder.received()};
    if (info.has(roce::OpcodeInfo::kIeth))
      cqe.wc_flags = context.qp->user ? abi::kWcUserWithInvalidate : abi::kWcWithInvalidate;
    complete_held(context, inbound, cqe, in_cqe ? packet.payload : std::span<const std::uint8_t>());
  }
  if (packet.headers.ack_request) replies_.acknowledge(context, inbound.frame);
}

bool ReceiveWork::fits_in_cqe(const ReceiveContext& context, const roce::Packet& packet) const {
  if (!env_.options.recv_in_cqe || packet.payload.size() > abi::kMaxRecvInCqe) return false;
  const roce::OpcodeInfo& info = roce::info_of(packet.headers.opcode);
  const CompletionQueue* cq = env_.objects.cqs.find(context.qp->recv_cq);
  return info.family == roce::Family::send && info.has(roce::OpcodeInfo::kFirst) &&
         context.receives == &context.own_receives && cq != nullptr && cq->carries_payload;
}

bool ReceiveWork::on_datagram(ReceiveContext& context, const Inbound& inbound) {
  const ReceiveQueue::Supply supply = context.hold_receive(inbound.decoded_at);
  if (supply == ReceiveQueue::Supply::none) drop(inbound);
  if (supply != ReceiveQueue::Supply::taken) return supply == ReceiveQueue::Supply::none;
  env_.scope.milestone(inbound.operation, Stage::recv_wqe_fetch, now());

  const roce::Packet& packet = inbound.packet;
  const auto size = static_cast<std::uint32_t>(packet.payload.size());
  if (const std::optional<Refusal> refusal =
          map_receive(context.receive, 0, abi::kGrhSize + size, env_.memory)) {
    env_.scope.diagnose("refused_request",
                        fmt::format("QP {}: {}", context.qp->handle, refusal->reason), now());
    drop(inbound);
    context.fail_receive(completions_, refusal->receive_status);
    // Any stranger can send a datagram that is too long, so that must not stop the QP.
    if (refusal->receive_status != abi::WcStatus::loc_len_err)
      errors_.fail(context.handle(), std::nullopt);
    return true;
  }
  env_.scope.monitor().report(inbound.operation, Fate::received);
  const FrameRef header = network_header_of(inbound);
  map_receive(context.receive, 0, abi::kGrhSize, env_.memory);
  writer_.scatter(context.handle(), header, header->bytes(), {});
  map_receive(context.receive, abi::kGrhSize, size, env_.memory);
  writer_.scatter(context.handle(), inbound.frame, packet.payload,
                  inbound.operation.on(Branch::delivery));
  complete_held(context, inbound,
                {.opcode = abi::WcOpcode::recv,
                 .byte_len = abi::kGrhSize + size,
                 .src_qp = packet.headers.source_qpn,
                 .wc_flags = abi::kWcGrh | (context.qp->user ? 0 : abi::kWcWithNetworkHdrType),
                 .network_hdr_type = static_cast<std::uint8_t>(packet.route.encapsulation)});
  return true;
}

void ReceiveWork::drop(const Inbound& inbound) {
  if (!roce::is_reliable(inbound.packet.headers.opcode)) ++datagrams_dropped_;
  env_.scope.monitor().report(inbound.operation, Fate::dropped);
}

void ReceiveWork::complete_held(ReceiveContext& context, const Inbound& inbound, abi::Cqe cqe,
                                std::span<const std::uint8_t> payload) {
  const roce::Headers& headers = inbound.packet.headers;
  cqe.wr_id = context.receive.wr_id;
  cqe.qp = context.qp->handle;
  cqe.imm_data = headers.immediate;
  if (roce::info_of(headers.opcode).has(roce::OpcodeInfo::kImm)) cqe.wc_flags |= abi::kWcWithImm;
  context.release_receive();
  completions_.submit(context.qp->recv_cq, cqe, headers.solicited,
                      inbound.operation.on(Branch::delivery), payload);
}

void ReceiveWork::flush(ReceiveContext& context) {
  if (context.holds_receive) context.fail_receive(completions_, abi::WcStatus::wr_flush_err);
  if (context.receives == &context.own_receives) {
    context.own_receives.flush();
    // WQEs can have been posted without a doorbell.
    context.own_receives.read_index({now(), now()});
  } else {
    completions_.raise(abi::EventType::qp_last_wqe_reached, context.handle());
  }
}

}  // namespace pvrdma
