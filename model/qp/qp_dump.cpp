#include "model/qp/qp_dump.h"

#include <fmt/format.h>

#include <vector>

namespace pvrdma {
namespace {

std::string send_wait(const SendContext& send, const SendWork& work, const Egress& egress) {
  const Requester& requester = send.requester;
  const std::uint32_t unacked = requester.unacked().value();
  if (egress.paused(send)) return "the port, which is paused";
  if (send.completer.rnr_retries_used() > 0)
    return fmt::format("a receive WQE at the peer (RNR NAK of PSN {})", unacked);
  switch (work.blocker(send)) {
    case SendWait::none: return "its turn in the send engine";
    case SendWait::credit: return fmt::format("receive credit, with the ACK of PSN {}", unacked);
    case SendWait::state:
      if (requester.in_flight() > 0) break;
      if (send.registering) return "a fast registration's page list";
      return work.quiesced() ? "ACTIVATE" : "state RTS";
    default: break;
  }
  if (requester.in_flight() == 0)
    return send.qp->state() < abi::QpState::rts ? "state RTS" : "its WQEs to be fetched";
  return fmt::format("the response to PSN {}{}", unacked,
                     send.qp->attr.timeout == 0 ? ", with no ACK timeout" : "");
}

std::vector<std::string> waits_of(const SendContext& send, const ReceiveContext& receive,
                                  const SendWork& work, const Egress& egress) {
  std::vector<std::string> waits;
  if (send.queue.posted() != send.requester.oldest_sequence())
    waits.push_back("send queue waits for " + send_wait(send, work, egress));
  if (receive.has_reply() || receive.responses_launched > 0) {
    waits.emplace_back(egress.paused(send) ? "responder waits for the port, which is paused"
                                           : "responder waits for the send engine");
  }
  if (receive.awaits_receive) waits.emplace_back("responder waits for a receive WQE's fetch");
  if (receive.holds_receive)
    waits.push_back(
        fmt::format("receive queue waits for PSN {}", receive.responder.expected().value()));
  return waits;
}

std::string describe_qp(const SendContext& send, const ReceiveContext& receive) {
  const QueuePair& qp = *send.qp;
  std::string line = fmt::format("QP {} qpn={} {} {} engine={} sq={}/{}", qp.handle, qp.qpn,
                                 qp.reliable() ? "RC" : (qp.type == abi::QpType::ud ? "UD" : "GSI"),
                                 abi::name_of(qp.state()), send.engine,
                                 send.requester.oldest_sequence(), send.queue.posted());
  if (qp.srq != kNoHandle) line += fmt::format(" srq={}", qp.srq);
  if (receive.receives != nullptr)
    line += fmt::format(" rq={}/{}", receive.receives->released(), receive.receives->posted());
  if (!qp.reliable()) return line;
  return line +
         fmt::format(" peer={} mtu={} psn(unacked/next/expected)={}/{}/{} retries={}/{} rnr={}/{}",
                     qp.attr.dest_qp_num, qp.mtu, send.requester.unacked().value(),
                     send.requester.next_psn().value(), receive.responder.expected().value(),
                     send.completer.retries_used(), qp.attr.retry_cnt,
                     send.completer.rnr_retries_used(), qp.attr.rnr_retry);
}

}  // namespace

std::string dump_qps(const SendContexts& sends, const ReceiveContexts& receives,
                     const SendWork& work, const Egress& egress, bool only_waiting) {
  std::string text;
  sends.for_each([&](const SendContext& send) {
    if (send.qp == nullptr) return;
    const ReceiveContext& receive = receives[send.handle()];
    std::vector<std::string> waits = waits_of(send, receive, work, egress);
    if (waits.empty() && only_waiting) return;
    if (waits.empty()) waits.emplace_back("idle");
    text += fmt::format("{}: {}\n", describe_qp(send, receive), fmt::join(waits, "; "));
  });
  return text;
}

}  // namespace pvrdma
