#include "model/qp/ingress.h"

#include <fmt/format.h>

#include <utility>

#include "model/qp/datapath.h"

namespace pvrdma {
namespace {

void count_taker(const Connection& connection, const Inbound& inbound, int change) {
  if (connection.receives != nullptr &&
      takes_receive(roce::info_of(inbound.packet.headers.opcode))) {
    connection.receives->expect_takers(change);
  }
}

}  // namespace

Ingress::Ingress(Datapath& path) : path_(path), signals_(path.scope, "rx") {}

void Ingress::on_frame(FrameRef frame) {
  Inbound& inbound = latest_;
  inbound.frame = std::move(frame);
  inbound.decoded_at = now();
  inbound.has_context = false;
  inbound.operation = inbound.frame->tag().operation;
  const roce::DecodeError error = roce::decode(inbound.frame->bytes(), inbound.packet);
  if (error != roce::DecodeError::none) {
    path_.scope.diagnose(
        error == roce::DecodeError::bad_icrc ? "bad_icrc" : "bad_frame",
        fmt::format("frame of {} bytes: {}", inbound.frame->size(), roce::describe(error)), now());
  }
  Connection* connection =
      error == roce::DecodeError::none ? find_connection(inbound.packet) : nullptr;
  if (connection == nullptr) {
    path_.scope.monitor().report(inbound.operation, Fate::dropped);
  } else {
    const roce::Headers& headers = inbound.packet.headers;
    ++path_.counters.rx_packets;
    signals_.show(headers.opcode, headers.psn, headers.dest_qpn, now(), now());
    Fifo<Inbound>& queue =
        roce::info_of(headers.opcode).is_response() ? connection->responses : connection->requests;
    if (!queue.empty() || !process(*connection, inbound)) {
      count_taker(*connection, inbound, 1);
      queue.push(std::move(inbound));
      return;
    }
  }
  path_.receive_buffer.release(*std::exchange(inbound.frame, {}));
}

Connection* Ingress::find_connection(const roce::Packet& packet) const {
  const roce::Route& route = packet.route;
  const GidTable& gids = path_.objects.gids;
  const QueuePair* qp = path_.objects.qp_by_number(packet.headers.dest_qpn);
  std::string problem;
  if (route.destination_mac != path_.mac) {
    problem = fmt::format("destination MAC {:02x} is not the port's",
                          fmt::join(route.destination_mac, ":"));
  } else if (!gids.is_local(route.destination)) {
    problem = fmt::format("destination GID {:02x} is not in the GID table",
                          fmt::join(route.destination, ""));
  } else if (gids.roce_v1() != (route.encapsulation == roce::Encapsulation::v1)) {
    problem = fmt::format("its EtherType is not that of RoCE v{}", gids.roce_v1() ? 1 : 2);
  } else if (qp == nullptr) {
    problem = "its destination QPN names no QP";
  } else {
    path_.prefetch_connection(qp->handle);
    Connection* connection = path_.connection(qp->handle);
    problem = check_connection(packet, *connection);
    if (problem.empty()) return connection;
  }
  path_.scope.diagnose("dropped_packet",
                       fmt::format("packet for QPN {}: {}", packet.headers.dest_qpn, problem),
                       now());
  return nullptr;
}

std::string Ingress::check_connection(const roce::Packet& packet,
                                      const Connection& connection) const {
  constexpr std::uint16_t kFullMember = 0x8000;
  const roce::Headers& headers = packet.headers;
  const QueuePair& qp = *connection.qp;
  if (qp.reliable() ? !roce::is_reliable(headers.opcode)
                    : roce::info_of(headers.opcode).family != roce::Family::datagram) {
    return fmt::format("opcode {:#x} is not of the QP's transport",
                       static_cast<int>(headers.opcode));
  }
  if (!connection.is_receiving())
    return fmt::format("the QP's state is {}, not RTR, RTS, SQD or SQE", abi::name_of(qp.state()));
  if ((headers.pkey | kFullMember) != abi::kDefaultPkey) {
    ++path_.counters.bad_pkeys;
    return fmt::format("P_Key {:#x} is not 0xffff or 0x7fff", headers.pkey);
  }
  if (qp.reliable())
    return packet.route.source == qp.route.destination
               ? ""
               : "its source GID is not the connected peer's";
  if (headers.qkey != qp.attr.qkey) {
    ++path_.counters.bad_qkeys;
    return fmt::format("Q_Key {:#x} is not the QP's {:#x}", headers.qkey, qp.attr.qkey);
  }
  if (packet.payload.size() > qp.mtu)
    return fmt::format("payload length {} is above the MTU of {}", packet.payload.size(), qp.mtu);
  return {};
}

bool Ingress::process(Connection& connection, Inbound& inbound) {
  if (!connection.is_receiving()) {
    path_.receives.drop(inbound);
    return true;
  }
  if (!inbound.has_context && !path_.contexts.acquire(connection, ContextCache::kReceive))
    return false;
  inbound.has_context = true;
  if (now() > inbound.decoded_at)
    path_.contexts.report_miss(connection, inbound.operation, Stage::receive);
  if (!connection.qp->reliable()) return path_.receives.on_datagram(connection, inbound);
  if (!roce::info_of(inbound.packet.headers.opcode).is_response())
    return path_.receives.on_request(connection, inbound);
  path_.acks.on_response(connection, inbound);
  return true;
}

void Ingress::resume(Connection& connection) {
  if (connection.requests.empty() && connection.responses.empty()) return;
  if (!std::exchange(connection.resume_queued, true)) resumes_.push(now(), connection.ref());
}

void Ingress::on_resume(ConnectionRef ref) {
  Connection* connection = ref.get();
  if (connection == nullptr) return;
  connection->resume_queued = false;
  drain(*connection, connection->responses);
  drain(*connection, connection->requests);
}

void Ingress::drain(Connection& connection, Fifo<Inbound>& queue) {
  while (!queue.empty()) {
    // While it is served it does not count, or a WQE would be fetched for it a second time.
    count_taker(connection, queue.front(), -1);
    if (!process(connection, queue.front())) {
      count_taker(connection, queue.front(), 1);
      return;
    }
    path_.receive_buffer.release(*queue.pop().frame);
  }
}

void Ingress::discard(Connection& connection) {
  for (Fifo<Inbound>* queue : {&connection.requests, &connection.responses}) {
    while (!queue->empty()) {
      count_taker(connection, queue->front(), -1);
      path_.receives.drop(queue->front());
      path_.receive_buffer.release(*queue->pop().frame);
    }
  }
}

}  // namespace pvrdma
