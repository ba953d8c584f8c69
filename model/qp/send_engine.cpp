#include "model/qp/send_engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/qp/datapath.h"

namespace pvrdma {

void Outbound::build(const roce::Route& route, const roce::Headers& headers,
                     std::uint32_t payload_size) {
  encapsulation = route.encapsulation;
  opcode = headers.opcode;
  dest_qpn = headers.dest_qpn;
  psn = headers.psn;
  frame = Frame::allocate(roce::frame_size(encapsulation, opcode, payload_size));
  roce::encode_headers(route, headers, payload_size, frame->bytes());
}

SendEngine::SendEngine(Datapath& path, std::uint32_t index)
    : path_(path),
      index_(index),
      slot_(path.scope, fmt::format("qp.send_engine.{}", index)),
      qp_signal_(path.scope.signal(fmt::format("qp.engine{}.launch_qp", index), 16)),
      buffered_signal_(path.scope.signal(fmt::format("qp.engine{}.buffered", index), 25)) {}

bool SendEngine::has_room() const {
  constexpr std::uint64_t kLargestHeaders = 128;
  return buffered_ + roce::kMaxMtu + kLargestHeaders <= path_.params.tx_buffer;
}

bool SendEngine::has_work(const Connection& connection) const {
  return Replies::has_work(connection) || path_.sends.blocker(connection) == SendWait::none;
}

bool SendEngine::enqueue(Connection& connection) {
  if (connection.scheduled || (connection.context_wanted & ContextCache::kTransmit) != 0 ||
      !has_work(connection))
    return false;
  connection.scheduled = true;
  turns_.push({connection.ref(), now()});
  return true;
}

void SendEngine::wake(Connection& connection) {
  if (enqueue(connection) && has_room()) alarm_.ring_by(slot_.free_at());
}

void SendEngine::run() {
  while (!turns_.empty()) {
    if (!has_room()) return;
    if (slot_.free_at() > now()) {
      alarm_.ring_by(slot_.free_at());
      return;
    }
    const Turn turn = turns_.pop();
    Connection* connection = turn.connection.get();
    if (connection == nullptr) continue;
    slot_.add_wait(now() - turn.since);
    serve(*connection);
    connection->scheduled = false;
    enqueue(*connection);
  }
  held_by_ = Stage::schedule;
}

void SendEngine::serve(Connection& connection) {
  const bool requests = path_.sends.blocker(connection) == SendWait::none;
  const bool responses = Replies::has_work(connection);
  if ((!requests && !responses) || !path_.contexts.acquire(connection, ContextCache::kTransmit))
    return;
  connection.responder_has_turn = responses && (!requests || !connection.responder_has_turn);
  const std::size_t before = pipeline_.size();
  if (connection.responder_has_turn) {
    path_.replies.launch(connection, *this);
  } else {
    path_.sends.launch(connection, *this);
  }
  if (pipeline_.size() == before || pipeline_.back().reads_left > 0) return;
  pipeline_.back().seal();
  if (before == 0) path_.egress.offer(*this);
}

Outbound& SendEngine::launch(Connection& connection, const roce::Route& route,
                             const roce::Headers& headers, std::uint32_t payload_size) {
  const roce::OpcodeInfo& info = roce::info_of(headers.opcode);
  const bool ends_request = info.has(roce::OpcodeInfo::kLast) && !info.is_response();
  slot_.reserve(now(), std::max(path_.params.packet_interval,
                                ends_request ? path_.params.request_interval : 0));
  Outbound& packet = pipeline_.recycle_back();
  packet.connection = connection.ref();
  packet.reads_left = 0;
  packet.read_failed = false;
  packet.data_at = packet.launched_at = now();
  packet.operation = {};
  packet.held_by = held_by_;
  packet.walked_at = 0;
  packet.build(route, headers, payload_size);
  buffered_ += packet.frame->size();
  qp_signal_.span(connection.qp->handle, now(), slot_.free_at());
  buffered_signal_.set(buffered_, now());
  return packet;
}

void SendEngine::fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes) {
  Outbound& packet = pipeline_.back();
  const std::uint64_t position = taken_ + pipeline_.size() - 1;
  packet.reads_left = static_cast<std::uint32_t>(pieces.size());
  std::span<std::uint8_t> rest = packet.payload();
  for (const Piece& piece : pieces) {
    path_.dma.read(piece.location, rest.first(piece.size), packet.frame, after_earlier_writes,
                   [this, position](const DmaResult& result) { on_payload(position, result); });
    rest = rest.subspan(piece.size);
  }
}

void SendEngine::on_payload(std::uint64_t position, const DmaResult& result) {
  Outbound& packet = pipeline_[position - taken_];
  packet.read_failed |= !result.ok;
  if (result.at >= packet.data_at) {
    packet.data_at = result.at;
    packet.walked_at = result.walked;
    packet.read_wait = result.wait;
  }
  if (--packet.reads_left > 0) return;
  packet.seal();
  if (position == taken_) path_.egress.offer(*this);
}

Time SendEngine::ready_at() const {
  if (pipeline_.empty() || pipeline_.front().reads_left > 0) return kNever;
  return pipeline_.front().data_at + path_.params.tx_latency;
}

Outbound SendEngine::take() {
  const Time port_wait = now() - ready_at();
  if (!has_room()) held_by_ = port_wait > 0 ? Stage::transmit : Stage::payload_read;
  Outbound packet = pipeline_.pop();
  ++taken_;
  buffered_ -= packet.frame->size();
  buffered_signal_.set(buffered_, now());

  Connection* connection = packet.connection.get();
  const bool wanted = connection != nullptr && (roce::info_of(packet.opcode).is_response()
                                                    ? path_.replies.on_leaving(*connection, packet)
                                                    : path_.sends.on_leaving(*connection, packet));
  if (!wanted) {
    packet.frame = {};
  } else {
    if (packet.operation) report_stages(packet);
    packet.frame->tag().operation = packet.operation;
    packet.frame->tag().wait = port_wait;
  }
  run();
  return packet;
}

void SendEngine::report_stages(const Outbound& packet) const {
  const Scope& scope = path_.scope;
  // The first packet's launch was reported, so this much was spent behind the packets before it.
  if (!roce::info_of(packet.opcode).has(roce::OpcodeInfo::kFirst))
    scope.milestone(packet.operation, packet.held_by, packet.launched_at, kNever);
  if (packet.walked_at != 0) scope.milestone(packet.operation, Stage::page_walk, packet.walked_at);
  if (packet.data_at > packet.launched_at)
    scope.milestone(packet.operation, Stage::payload_read, packet.data_at, packet.read_wait);
  scope.milestone(packet.operation, Stage::transmit, packet.data_at + path_.params.tx_latency);
  scope.milestone(packet.operation, Stage::transmit, now(), kNever);
}

}  // namespace pvrdma
