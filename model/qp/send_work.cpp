#include "model/qp/send_work.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "model/qp/datapath.h"
#include "model/qp/fast_registration.h"

namespace pvrdma {
namespace {

std::optional<roce::Route> datagram_route(const Datapath& path, const QueuePair& qp,
                                          const abi::AddressVector& to) {
  const abi::GlobalRoute global{
      .dgid = to.dgid,
      .flow_label = to.sl_tclass_flowlabel & 0xFFFFF,
      .sgid_index = to.gid_index,
      .hop_limit = to.hop_limit,
      .traffic_class = static_cast<std::uint8_t>(to.sl_tclass_flowlabel >> 20)};
  return path.objects.gids.route(global, path.mac, to.dmac, qp.qpn);
}

}  // namespace

SendWait SendWork::blocker(const Connection& connection) const {
  const bool may_start =
      connection.qp->state() == abi::QpState::rts && !connection.registering && !path_.quiesced;
  return connection.requester.blocker(*connection.qp, may_start);
}

void SendWork::on_new_work(Connection& connection) {
  if (connection.flushes_sends()) {
    flush(connection);
  } else {
    path_.wake(connection);
  }
}

void SendWork::launch(Connection& connection, SendEngine& engine) {
  Requester& requester = connection.requester;
  const SendWqe& wqe = requester.current();
  if (wqe.status != abi::WcStatus::success) {
    finish_oldest(connection, wqe.status);
  } else if (wqe.family == roce::Family::unknown) {
    execute_local_operation(path_, connection);
  } else if (!requester.current_is_fresh() || start(connection)) {
    launch_packet(connection, engine);
  }
  connection.send_queue.top_up();
}

bool SendWork::start(Connection& connection) {
  Requester& requester = connection.requester;
  SendWqe& wqe = requester.current();
  // Nothing is sent of a message that could not be finished. A single packet is checked anyway.
  const bool checked_later = !wqe.expects_data() && wqe.length <= connection.qp->mtu;
  if (!checked_later &&
      !path_.memory.allows({connection.qp->pd, wqe.expects_data() ? abi::kAccessLocalWrite : 0},
                           wqe.sges)) {
    diagnose(connection, path_.memory.fault());
    wqe.status = abi::WcStatus::loc_prot_err;
    return false;
  }
  const OperationId operation = path_.operation(connection, requester.current_sequence());
  path_.contexts.report_miss(connection, operation, Stage::schedule);
  path_.scope.milestone(operation, Stage::schedule, now(), kNever);
  requester.start_current(connection.qp->mtu);
  return true;
}

void SendWork::launch_packet(Connection& connection, SendEngine& engine) {
  Requester& requester = connection.requester;
  const QueuePair& qp = *connection.qp;
  const SendWqe& wqe = requester.current();
  const std::uint32_t sequence = requester.current_sequence();
  const RequestPacket request =
      requester.next_packet(qp, static_cast<std::uint32_t>(path_.params.ack_every));

  std::optional<roce::Route> own_route;
  if (!qp.reliable()) {
    own_route = datagram_route(path_, qp, wqe.header.wr.ud.av);
    if (!own_route) {
      diagnose(connection,
               fmt::format("gid_index {} is empty, or not of the destination's IP version",
                           wqe.header.wr.ud.av.gid_index));
      requester.abort(sequence, abi::WcStatus::loc_qp_op_err);
      return;
    }
  }
  if (!path_.memory.map({qp.pd}, wqe.sges, request.offset, request.size)) {
    diagnose(connection, path_.memory.fault());
    requester.abort(sequence, abi::WcStatus::loc_prot_err);
    return;
  }

  Outbound& packet =
      engine.launch(connection, own_route ? *own_route : qp.route, request.headers, request.size);
  packet.end_psn = request.end_psn;
  packet.expects_response = request.headers.ack_request;
  packet.sequence = sequence;
  packet.generation = requester.generation();
  if (request.end_psn == wqe.end_psn()) packet.operation = path_.operation(connection, sequence);
  if (wqe.inline_data.empty()) {
    engine.fetch_payload(path_.memory.pieces(), wqe.has_flag(abi::kSendFence));
  } else {
    std::ranges::copy(std::span(wqe.inline_data).subspan(request.offset, request.size),
                      packet.payload().begin());
  }
}

bool SendWork::on_leaving(Connection& connection, const Outbound& packet) {
  Requester& requester = connection.requester;
  if (packet.generation != requester.generation()) return false;
  if (packet.read_failed) {
    if (requester.abort(packet.sequence, abi::WcStatus::loc_prot_err)) requester.discard_launched();
    path_.wake(connection);
    return false;
  }
  if (requester.note_transmitted(packet.end_psn, packet.expects_response))
    ++path_.counters.retransmits;
  if (connection.qp->reliable()) {
    path_.acks.on_transmitted(connection);
  } else {
    requester.acknowledge(packet.end_psn);
    retire_acknowledged(connection, nullptr);
    path_.wake(connection);
  }
  return true;
}

void SendWork::retire_acknowledged(Connection& connection, const Inbound* response) {
  Requester& requester = connection.requester;
  while (requester.oldest_is_acknowledged()) {
    const SendWqe& wqe = requester.oldest();
    if (wqe.status != abi::WcStatus::success) {
      finish_oldest(connection, wqe.status);
      return;
    }
    if (response != nullptr && !wqe.expects_data()) report_ack(connection, *response);
    retire(connection, abi::WcStatus::success);
  }
  connection.send_queue.release(requester.oldest_sequence());
  path_.states.check_drained(connection);
}

// An ACK may cover many requests, so it cannot carry their milestones as a request's packet does.
void SendWork::report_ack(const Connection& connection, const Inbound& response) const {
  const OperationId operation =
      path_.operation(connection, connection.requester.oldest_sequence()).on(Branch::completion);
  const FrameTag& tag = response.frame->tag();
  const Scope& scope = path_.scope;
  scope.milestone_of(tag.sender, operation, Stage::ack, tag.arrived, tag.wait);
  scope.milestone(operation, Stage::ack, response.decoded_at - path_.params.rx_latency, kNever);
  scope.milestone(operation, Stage::ack, response.decoded_at);
  if (now() == response.decoded_at) return;
  path_.contexts.report_miss(connection, operation, Stage::ack);
  scope.milestone(operation, Stage::ack, now(), kNever);
}

void SendWork::finish_oldest(Connection& connection, abi::WcStatus status) {
  retire(connection, status);
  connection.send_queue.release(connection.requester.oldest_sequence());
  if (status == abi::WcStatus::success) {
    path_.states.check_drained(connection);
  } else {
    path_.states.fail_send(connection);
  }
}

void SendWork::fail_oldest(Connection& connection, abi::WcStatus status,
                           const std::string& reason) {
  diagnose(connection, reason);
  finish_oldest(connection, status);
}

void SendWork::flush(Connection& connection) {
  Requester& requester = connection.requester;
  while (!requester.empty()) retire(connection, abi::WcStatus::wr_flush_err);
  requester.abandon();
  connection.send_queue.release(requester.oldest_sequence());
  connection.send_queue.top_up();
}

// The slot is released afterwards, but still before the CQE, which has the slice to pass.
void SendWork::retire(Connection& connection, abi::WcStatus status) {
  const QueuePair& qp = *connection.qp;
  Requester& requester = connection.requester;
  const SendWqe& wqe = requester.oldest();
  if (status != abi::WcStatus::success || qp.signal_all || wqe.has_flag(abi::kSendSignaled)) {
    path_.completions.submit(
        qp.send_cq,
        {.wr_id = wqe.header.wr_id,
         .qp = qp.handle,
         .opcode = wqe.completion_opcode,
         .status = status,
         .byte_len = wqe.length},
        false, path_.operation(connection, requester.oldest_sequence()).on(Branch::completion));
  }
  path_.scope.monitor().note_progress(now());
  requester.retire_oldest();
}

void SendWork::diagnose(const Connection& connection, const std::string& reason) const {
  path_.scope.diagnose(
      "bad_wqe", fmt::format("send queue of QP {}: {}", connection.qp->handle, reason), now());
}

}  // namespace pvrdma
