#include "model/qp/qp_dump.h"

#include <fmt/format.h>

#include <vector>

#include "model/qp/datapath.h"

namespace pvrdma {
namespace {

std::string send_wait(const Datapath& path, const Connection& connection) {
  const Requester& requester = connection.requester;
  const std::uint32_t unacked = requester.unacked().value();
  if (path.egress.paused()) return "the port, which is paused";
  if (connection.completer.rnr_retries_used() > 0)
    return fmt::format("a receive WQE at the peer (RNR NAK of PSN {})", unacked);
  switch (path.sends.blocker(connection)) {
    case SendWait::none: return "its turn in the send engine";

    case SendWait::credit: return fmt::format("receive credit, with the ACK of PSN {}", unacked);
    case SendWait::state:
      if (requester.in_flight() > 0) break;
      if (connection.registering) return "a fast registration's page list";
      return path.quiesced ? "ACTIVATE" : "state RTS";
    default: break;
  }
  if (requester.in_flight() == 0)
    return connection.qp->state() < abi::QpState::rts ? "state RTS" : "its WQEs to be fetched";
  return fmt::format("the response to PSN {}{}", unacked,
                     connection.qp->attr.timeout == 0 ? ", with no ACK timeout" : "");
}

std::vector<std::string> waits_of(const Datapath& path, const Connection& connection) {
  std::vector<std::string> waits;
  if (connection.send_queue.posted() != connection.requester.oldest_sequence())
    waits.push_back("send queue waits for " + send_wait(path, connection));
  if (Replies::has_work(connection) || connection.responses_launched > 0) {
    waits.emplace_back(path.egress.paused() ? "responder waits for the port, which is paused"
                                            : "responder waits for the send engine");
  }
  if (connection.awaits_receive) waits.emplace_back("responder waits for a receive WQE's fetch");
  if (connection.holds_receive)
    waits.push_back(
        fmt::format("receive queue waits for PSN {}", connection.responder.expected().value()));
  return waits;
}

std::string describe_qp(const Connection& connection) {
  const QueuePair& qp = *connection.qp;
  std::string line = fmt::format(
      "QP {} qpn={} {} {} engine={} sq={}/{}", qp.handle, qp.qpn,
      qp.reliable() ? "RC" : (qp.type == abi::QpType::ud ? "UD" : "GSI"), abi::name_of(qp.state()),
      connection.engine, connection.requester.oldest_sequence(), connection.send_queue.posted());
  if (qp.srq != kNoHandle) line += fmt::format(" srq={}", qp.srq);
  if (connection.receives != nullptr)
    line +=
        fmt::format(" rq={}/{}", connection.receives->released(), connection.receives->posted());
  if (!qp.reliable()) return line;
  return line +
         fmt::format(" peer={} mtu={} psn(unacked/next/expected)={}/{}/{} retries={}/{} rnr={}/{}",
                     qp.attr.dest_qp_num, qp.mtu, connection.requester.unacked().value(),
                     connection.requester.next_psn().value(),
                     connection.responder.expected().value(), connection.completer.retries_used(),
                     qp.attr.retry_cnt, connection.completer.rnr_retries_used(), qp.attr.rnr_retry);
}

}  // namespace

std::string dump_qps(const Datapath& path, bool only_waiting) {
  std::string text;
  for (const auto& connection : path.connections) {
    if (!connection || connection->qp == nullptr) continue;
    std::vector<std::string> waits = waits_of(path, *connection);
    if (waits.empty() && only_waiting) continue;
    if (waits.empty()) waits.emplace_back("idle");
    text += fmt::format("{}: {}\n", describe_qp(*connection), fmt::join(waits, "; "));
  }
  return text;
}

}  // namespace pvrdma
