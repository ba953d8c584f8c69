#include "model/qp/receive/ingress.h"

#include <utility>

#include "model/core/complaint.h"

namespace pvrdma {
namespace {

roce::DecodeError decode_frame(Frame& frame, roce::Packet& packet) {
  if (!frame.is_hollow()) return roce::decode(frame.bytes(), packet);
  return frame.is_damaged() ? roce::DecodeError::bad_icrc
                            : roce::decode_hollow(frame.bytes(), frame.size(), packet);
}

void count_taker(const ReceiveContext& context, const Inbound& inbound, int change) {
  if (context.receives != nullptr && takes_receive(roce::info_of(inbound.packet.headers.opcode))) {
    context.receives->expect_takers(change);
  }
}

}  // namespace

Ingress::Ingress(QpEnvironment& env, const ReceiveContexts& contexts, ContextCache& cache,
                 ReceiveBuffer& buffer, ReceiveWork& requests, Acknowledgements& responses,
                 Congestion congestion)
    : env_(env),
      contexts_(contexts),
      cache_(cache),
      buffer_(buffer),
      requests_(requests),
      responses_(responses),
      congestion_(std::move(congestion)),
      signals_(env.scope, "rx") {}

void Ingress::on_frame(FrameRef frame) {
  Inbound& inbound = latest_;
  inbound.frame = std::move(frame);
  inbound.decoded_at = now();
  inbound.has_context = false;
  inbound.operation = inbound.frame->tag().operation;
  const roce::DecodeError error = decode_frame(*inbound.frame, inbound.packet);
  if (error != roce::DecodeError::none) {
    env_.scope.diagnose(
        error == roce::DecodeError::bad_icrc ? "bad_icrc" : "bad_frame",
        complaint("frame of {} bytes: {}", inbound.frame->size(), roce::describe(error)), now());
  }
  ReceiveContext* context =
      error == roce::DecodeError::none ? find_context(inbound.packet) : nullptr;
  if (context == nullptr) {
    env_.scope.monitor().report(inbound.operation, Fate::dropped);
  } else if (inbound.packet.headers.opcode == roce::kCnp) {
    ++rx_packets_;
    congestion_.on_cnp(context->handle());
  } else {
    const roce::Headers& headers = inbound.packet.headers;
    ++rx_packets_;
    if ((inbound.packet.route.traffic_class & roce::kEcnMarked) == roce::kEcnMarked &&
        context->qp->reliable()) {
      ++context->marks;
      congestion_.on_mark(context->handle());
    }
    if (Telemetry* sent = inbound.frame->telemetry(); sent != nullptr && !sent->is_echo)
      sent->received_at = now();
    signals_.show(headers.opcode, headers.psn, headers.dest_qpn, now(), now());
    Fifo<Inbound>& queue =
        roce::info_of(headers.opcode).is_response() ? context->responses : context->requests;
    if (!queue.empty() || !process(*context, inbound)) {
      count_taker(*context, inbound, 1);
      queue.push(std::move(inbound));
      return;
    }
  }
  buffer_.release(*std::exchange(inbound.frame, {}));
}

ReceiveContext* Ingress::find_context(const roce::Packet& packet) {
  const roce::Route& route = packet.route;
  const GidTable& gids = env_.objects.gids;
  const QueuePair* qp = env_.objects.qp_by_number(packet.headers.dest_qpn);
  std::optional<std::string> problem;
  if (!roce::same(route.destination_mac, env_.mac)) {
    problem = complaint("destination MAC {:02x} is not the port's",
                        fmt::join(route.destination_mac, ":"));
  } else if (!gids.is_local(route.destination)) {
    problem = complaint("destination GID {:02x} is not in the GID table",
                        fmt::join(route.destination, ""));
  } else if (gids.roce_v1() != (route.encapsulation == roce::Encapsulation::v1)) {
    problem = complaint("its EtherType is not that of RoCE v{}", gids.roce_v1() ? 1 : 2);
  } else if (qp == nullptr) {
    problem = "its destination QPN names no QP";
  } else {
    problem = check_qp(packet, *qp);
    if (!problem) return &contexts_[qp->handle];
  }
  env_.scope.diagnose("dropped_packet",
                      complaint("packet for QPN {}: {}", packet.headers.dest_qpn, *problem), now());
  return nullptr;
}

std::optional<std::string> Ingress::check_qp(const roce::Packet& packet, const QueuePair& qp) {
  constexpr std::uint16_t kFullMember = 0x8000;
  const roce::Headers& headers = packet.headers;
  if (qp.reliable() ? !roce::is_reliable(headers.opcode) && headers.opcode != roce::kCnp
                    : roce::info_of(headers.opcode).family != roce::Family::datagram) {
    return complaint("opcode {:#x} is not of the QP's transport", static_cast<int>(headers.opcode));
  }
  if (!qp.is_receiving())
    return complaint("the QP's state is {}, not RTR, RTS, SQD or SQE", abi::name_of(qp.state()));
  if ((headers.pkey | kFullMember) != abi::kDefaultPkey) {
    ++bad_pkeys_;
    return complaint("P_Key {:#x} is not 0xffff or 0x7fff", headers.pkey);
  }
  if (qp.reliable()) {
    if (roce::same(packet.route.source, qp.route.destination)) return std::nullopt;
    return "its source GID is not the connected peer's";
  }
  if (headers.qkey != qp.attr.qkey) {
    ++bad_qkeys_;
    return complaint("Q_Key {:#x} is not the QP's {:#x}", headers.qkey, qp.attr.qkey);
  }
  if (packet.payload.size() > qp.mtu)
    return complaint("payload length {} is above the MTU of {}", packet.payload.size(), qp.mtu);
  return std::nullopt;
}

bool Ingress::process(ReceiveContext& context, Inbound& inbound) {
  if (!context.qp->is_receiving()) {
    requests_.drop(inbound);
    return true;
  }
  if (!inbound.has_context && !cache_.acquire(context.handle(), ContextCache::kReceive))
    return false;
  inbound.has_context = true;
  if (now() > inbound.decoded_at)
    cache_.report_miss(context.handle(), inbound.operation, Stage::receive);
  if (!context.qp->reliable()) return requests_.on_datagram(context, inbound);
  if (!roce::info_of(inbound.packet.headers.opcode).is_response())
    return requests_.on_request(context, inbound);
  return responses_.on_response(context.handle(), inbound);
}

void Ingress::resume(ReceiveContext& context) {
  if (context.requests.empty() && context.responses.empty()) return;
  if (!std::exchange(context.resume_queued, true)) resumes_.push(now(), ReceiveRef(context));
}

void Ingress::on_supply(ReceiveContext& context) {
  context.awaits_receive = false;
  resume(context);
}

void Ingress::on_resume(ReceiveRef ref) {
  ReceiveContext* context = ref.get();
  if (context == nullptr) return;
  context->resume_queued = false;
  drain(*context, context->responses);
  drain(*context, context->requests);
}

void Ingress::drain(ReceiveContext& context, Fifo<Inbound>& queue) {
  while (!queue.empty()) {
    // While it is served it does not count, or a WQE would be fetched for it a second time.
    count_taker(context, queue.front(), -1);
    if (!process(context, queue.front())) {
      count_taker(context, queue.front(), 1);
      return;
    }
    buffer_.release(*queue.pop().frame);
  }
}

void Ingress::discard(ReceiveContext& context) {
  for (Fifo<Inbound>* queue : {&context.requests, &context.responses}) {
    while (!queue->empty()) {
      count_taker(context, queue->front(), -1);
      requests_.drop(queue->front());
      buffer_.release(*queue->pop().frame);
    }
  }
}

void Ingress::count_violations(abi::PortAttr& port) const {
  port.bad_pkey_cntr = static_cast<std::uint32_t>(bad_pkeys_.value());
  port.qkey_viol_cntr = static_cast<std::uint32_t>(bad_qkeys_.value());
}

}  // namespace pvrdma
