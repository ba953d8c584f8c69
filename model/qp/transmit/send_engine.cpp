#include "model/qp/transmit/send_engine.h"

#include <fmt/core.h>

#include <algorithm>

namespace pvrdma {

SendEngine::SendEngine(const Services& services, std::uint32_t index)
    : env_(services.env),
      services_(services),
      index_(index),
      scheduler_(env_.params.scheduler),
      slot_(env_.scope, fmt::format("qp.send_engine.{}", index)),
      qp_signal_(env_.scope.signal(fmt::format("qp.engine{}.launch_qp", index), 16)),
      buffered_signal_(env_.scope.signal(fmt::format("qp.engine{}.buffered", index), 25)) {
  if (!QpCosts::exist(env_.params)) return;
  costs_.emplace(env_, [this](SendContext& context) {
    scheduler_.add(context, true);
    ring_when_free();
  });
}

bool SendEngine::has_room() const {
  constexpr std::uint64_t kLargestHeaders = 128;
  return buffered_ + roce::kMaxMtu + kLargestHeaders <= env_.params.tx_buffer;
}

bool SendEngine::enqueue(SendContext& context, bool had_turn) {
  const std::uint32_t handle = context.handle();
  if (context.scheduled || services_.cache.is_awaited(handle, ContextCache::kTransmit))
    return false;
  if (!services_.requesters.has_work(handle) && !services_.responders.has_work(handle)) {
    services_.requesters.on_idle(handle);
    return false;
  }
  context.scheduled = true;
  if (costs_ && costs_->hold(context)) return false;
  scheduler_.add(context, had_turn);
  return true;
}

void SendEngine::wake(SendContext& context) {
  if (enqueue(context, false)) ring_when_free();
}

void SendEngine::ring_when_free() {
  if (has_room()) return alarm_.ring_by(slot_.free_at());
  full_since_ = std::min(full_since_, now());
}

void SendEngine::run() {
  if (full_since_ != kNever) full_time_ += now() - std::exchange(full_since_, kNever);
  while (!scheduler_.empty()) {
    if (!has_room() || slot_.free_at() > now()) return ring_when_free();
    const QpScheduler::Turn turn = scheduler_.take_turn();
    SendContext* context = turn.context.get();
    if (context == nullptr) continue;
    slot_.add_wait(now() - turn.since);
    serve(*context);
    context->scheduled = false;
    enqueue(*context, true);
  }
  held_by_ = Stage::schedule;
}

void SendEngine::serve(SendContext& context) {
  const std::uint32_t handle = context.handle();
  const bool requests = services_.requesters.has_work(handle);
  const bool responses = services_.responders.has_work(handle);
  if ((!requests && !responses) || !services_.cache.acquire(handle, ContextCache::kTransmit))
    return;
  context.responder_has_turn = responses && (!requests || !context.responder_has_turn);
  const std::size_t before = pipeline_.size();
  serving_ = &context;
  (context.responder_has_turn ? services_.responders : services_.requesters).launch(handle, *this);
  if (pipeline_.size() == before || pipeline_.back().reads_left > 0) return;
  pipeline_.back().seal();
  if (before == 0) services_.on_packet(*this);
}

Outbound& SendEngine::launch(const roce::Route& route, const roce::Headers& headers,
                             std::uint32_t payload_size) {
  const roce::OpcodeInfo& info = roce::info_of(headers.opcode);
  const bool ends_request = info.has(roce::OpcodeInfo::kLast) && !info.is_response();
  slot_.reserve(now(), std::max(env_.params.packet_interval,
                                ends_request ? env_.params.request_interval : 0));
  if (costs_) costs_->charge(*serving_, info, payload_size);
  Outbound& packet = pipeline_.recycle_back();
  packet.context = SendRef(*serving_);
  packet.reads_left = 0;
  packet.read_failed = false;
  packet.data_at = packet.launched_at = now();
  packet.operation = {};
  packet.held_by = held_by_;
  packet.walked_at = 0;
  packet.build(route, headers, payload_size);
  buffered_ += packet.frame->size();
  qp_signal_.span(serving_->handle(), now(), slot_.free_at());
  buffered_signal_.set(buffered_, now());
  return packet;
}

void SendEngine::fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes) {
  Outbound& packet = pipeline_.back();
  const std::uint64_t position = taken_ + pipeline_.size() - 1;
  packet.reads_left = static_cast<std::uint32_t>(pieces.size());
  std::span<std::uint8_t> rest = packet.payload();
  for (const Piece& piece : pieces) {
    env_.dma.read(piece.location, rest.first(piece.size), packet.frame, after_earlier_writes,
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
  if (position == taken_) services_.on_packet(*this);
}

Time SendEngine::ready_at() const {
  if (pipeline_.empty() || pipeline_.front().reads_left > 0) return kNever;
  return pipeline_.front().data_at + env_.params.tx_latency;
}

Outbound SendEngine::take() {
  const Time port_wait = now() - ready_at();
  if (!has_room()) held_by_ = port_wait > 0 ? Stage::transmit : Stage::payload_read;
  Outbound packet = pipeline_.pop();
  ++taken_;
  buffered_ -= packet.frame->size();
  buffered_signal_.set(buffered_, now());

  const SendContext* context = packet.context.get();
  PacketSource& source =
      roce::info_of(packet.opcode).is_response() ? services_.responders : services_.requesters;
  if (context == nullptr || !source.on_leaving(context->handle(), packet)) {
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
  const Scope& scope = env_.scope;
  // The first packet's launch was reported, so this much was spent behind the packets before it.
  if (!roce::info_of(packet.opcode).has(roce::OpcodeInfo::kFirst))
    scope.milestone(packet.operation, packet.held_by, packet.launched_at, kNever);
  if (packet.walked_at != 0) scope.milestone(packet.operation, Stage::page_walk, packet.walked_at);
  if (packet.data_at > packet.launched_at)
    scope.milestone(packet.operation, Stage::payload_read, packet.data_at, packet.read_wait);
  scope.milestone(packet.operation, Stage::transmit, packet.data_at + env_.params.tx_latency);
  scope.milestone(packet.operation, Stage::transmit, now(), kNever);
}

SendEngines::SendEngines(const SendEngine::Services& services, const SendContexts& contexts)
    : contexts_(contexts) {
  for (std::uint32_t index = 0; index < services.env.params.send_engines; ++index)
    engines_.push_back(std::make_unique<SendEngine>(services, index));
}

}  // namespace pvrdma
