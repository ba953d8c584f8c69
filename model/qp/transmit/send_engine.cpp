#include "model/qp/transmit/send_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "model/abi/options.h"

namespace pvrdma {

SendEngine::SendEngine(const Services& services, VirtualClocks& clocks, std::uint32_t index)
    : index_(index),
      clocks_(clocks),
      env_(services.env),
      services_(services),
      slot_(env_.scope, fmt::format("qp.send_engine.{}", index)),
      qp_signal_(env_.scope.signal(fmt::format("qp.engine{}.launch_qp", index), 16)),
      buffered_signal_(env_.scope.signal(fmt::format("qp.engine{}.buffered", index), 28)) {
  lanes_[0] = std::make_unique<Lane>(env_.params.scheduler, 0);
  if (QpCosts::exist(env_.params)) costs_ = std::make_unique<QpCosts>(env_);
}

SendEngine::Lane& SendEngine::lane_of(const SendContext& context) {
  std::unique_ptr<Lane>& lane = lanes_[context.priority];
  if (!lane) [[unlikely]]
    lane = std::make_unique<Lane>(env_.params.scheduler, context.priority);
  return *lane;
}

bool SendEngine::has_room(const Lane& lane) const {
  constexpr std::uint64_t kLargestHeaders = 128;
  return lane.buffered + roce::kMaxMtu + kLargestHeaders <= env_.params.tx_buffer;
}

SendEngine::Lane* SendEngine::next_lane() const {
  for (unsigned left = waiting_; left != 0; left ^= std::bit_floor(left)) {
    Lane* lane = lanes_[std::bit_width(left) - 1].get();
    if (has_room(*lane)) return lane;
  }
  return nullptr;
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
  return add_turn(context, had_turn);
}

bool SendEngine::add_turn(SendContext& context, bool had_turn) {
  Time free_at = context.pace ? services_.pacer.next_start(context) : 0;
  if (costs_ && free_at <= now() && context.busy_until > now()) {
    costs_->add_wait(context);
    free_at = context.busy_until;
  }
  if (free_at != 0 && free_at > now()) {
    held_.hold(context, free_at);
    return false;
  }
  context.virtual_time = std::max(context.virtual_time, clocks_[context.priority]);
  lane_of(context).scheduler.add(context, had_turn);
  waiting_ |= 1U << context.priority;
  return true;
}

void SendEngine::wake(SendContext& context) {
  if (enqueue(context, false)) return ring_when_free();
  if (!context.pace || context.held_until == kNever) return;
  // An ACK may have raised its rate.
  const Time start = std::max({services_.pacer.next_start(context), context.busy_until, now()});
  if (start < context.held_until) held_.hold(context, start);
}

void SendEngine::ring_when_free() {
  if (next_lane() != nullptr) return alarm_.ring_by(slot_.free_at());
  full_since_ = std::min(full_since_, now());
}

void SendEngine::run() {
  if (full_since_ != kNever) full_time_ += now() - std::exchange(full_since_, kNever);
  while (waiting_ != 0) {
    Lane* lane = next_lane();
    if (lane == nullptr || slot_.free_at() > now()) return ring_when_free();
    const QpScheduler::Turn turn = lane->scheduler.take_turn();
    if (lane->scheduler.empty()) waiting_ &= ~(1U << lane->priority);
    if (SendContext* context = turn.context.get()) {
      slot_.add_wait(now() - turn.since);
      serve(*context);
      context->scheduled = false;
      enqueue(*context, true);
    }
    if (lane->scheduler.empty()) lane->held_by = Stage::schedule;
  }
}

void SendEngine::serve(SendContext& context) {
  const std::uint32_t handle = context.handle();
  const bool requests = services_.requesters.has_work(handle);
  const bool responses = services_.responders.has_work(handle);
  if ((!requests && !responses) || !services_.cache.acquire(handle, ContextCache::kTransmit))
    return;
  context.responder_has_turn = responses && (!requests || !context.responder_has_turn);
  Lane& lane = lane_of(context);
  const std::size_t before = lane.pipeline.size();
  serving_ = &context;
  serving_lane_ = &lane;
  (context.responder_has_turn ? services_.responders : services_.requesters).launch(handle, *this);
  context.waited_for = Stage::schedule;
  if (lane.pipeline.size() == before || lane.pipeline.back().reads_left > 0) return;
  lane.pipeline.back().seal();
  if (before == 0) services_.on_packet(*this, lane.priority);
}

Outbound& SendEngine::launch(const roce::Route& route, const roce::Headers& headers,
                             std::uint32_t payload_size) {
  constexpr std::uint64_t kVirtualTimeOfAByte = 1 << 12;
  const roce::OpcodeInfo& info = roce::info_of(headers.opcode);
  const bool ends_request = info.has(roce::OpcodeInfo::kLast) && !info.is_response();
  slot_.reserve(now(), std::max(env_.params.packet_interval,
                                ends_request ? env_.params.request_interval : 0));
  SendContext& context = *serving_;
  if (costs_) costs_->charge(context, info, payload_size);
  Outbound& packet = serving_lane_->pipeline.recycle_back();
  packet.context = SendRef(context);
  packet.reads_left = 0;
  packet.read_failed = false;
  packet.data_at = packet.launched_at = now();
  packet.operation = {};
  packet.held_by =
      context.waited_for == Stage::schedule ? serving_lane_->held_by : context.waited_for;
  packet.walked_at = 0;
  packet.build(route, headers, payload_size, env_.params.moves_payload);
  const std::size_t size = packet.frame->size();
  if (context.pace) services_.pacer.charge(context, *packet.frame, !info.is_response());
  packet.virtual_time = context.virtual_time;
  if (context.virtual_time != 0)
    context.virtual_time += size * kVirtualTimeOfAByte / context.weight;
  serving_lane_->buffered += size;
  buffered_ += size;
  qp_signal_.span(context.handle(), now(), slot_.free_at());
  buffered_signal_.set(buffered_, now());
  return packet;
}

void SendEngine::fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes) {
  Lane& lane = *serving_lane_;
  Outbound& packet = lane.pipeline.back();
  // One word, so that the callback needs no allocation.
  const std::uint64_t place =
      (lane.taken + lane.pipeline.size() - 1) * roce::kPriorities + lane.priority;
  packet.reads_left = static_cast<std::uint32_t>(pieces.size());
  std::span<std::uint8_t> rest = packet.payload();
  for (const Piece& piece : pieces) {
    env_.dma.read(piece.location, rest.first(piece.size), packet.frame, after_earlier_writes,
                  [this, place](const DmaResult& result) {
                    on_payload(*lanes_[place % roce::kPriorities], place / roce::kPriorities,
                               result);
                  });
    rest = rest.subspan(piece.size);
  }
}

void SendEngine::on_payload(Lane& lane, std::uint64_t position, const DmaResult& result) {
  Outbound& packet = lane.pipeline[position - lane.taken];
  packet.read_failed |= !result.ok;
  if (result.at >= packet.data_at) {
    packet.data_at = result.at;
    packet.walked_at = result.walked;
    packet.read_wait = result.wait;
  }
  if (--packet.reads_left > 0) return;
  packet.seal();
  if (position == lane.taken) services_.on_packet(*this, lane.priority);
}

Time SendEngine::ready_at(unsigned priority) const {
  const Fifo<Outbound>& pipeline = lanes_[priority]->pipeline;
  if (pipeline.empty() || pipeline.front().reads_left > 0) return kNever;
  return pipeline.front().data_at + env_.params.tx_latency;
}

Outbound SendEngine::take(unsigned priority, Time resumed_at) {
  Lane& lane = *lanes_[priority];
  const Time ready = ready_at(priority);
  if (!has_room(lane) && !lane.scheduler.empty()) {
    const Stage at_port = resumed_at > ready ? Stage::pause : Stage::transmit;
    lane.held_by = now() > ready ? at_port : Stage::payload_read;
  }
  Outbound packet = lane.pipeline.pop();
  ++lane.taken;
  lane.buffered -= packet.frame->size();
  buffered_ -= packet.frame->size();
  buffered_signal_.set(buffered_, now());
  clocks_[priority] = std::max(clocks_[priority], packet.virtual_time);

  const SendContext* context = packet.context.get();
  PacketSource& source =
      roce::info_of(packet.opcode).is_response() ? services_.responders : services_.requesters;
  if (context == nullptr || !source.on_leaving(context->handle(), packet)) {
    packet.frame = {};
  } else {
    if (packet.operation) report_stages(packet, resumed_at);
    packet.frame->tag().operation = packet.operation;
    packet.frame->tag().wait = now() - ready;
  }
  run();
  return packet;
}

void SendEngine::report_stages(const Outbound& packet, Time resumed_at) const {
  const Scope& scope = env_.scope;
  // The first packet's launch was reported, so this much was spent behind the packets before it.
  if (!roce::info_of(packet.opcode).has(roce::OpcodeInfo::kFirst))
    scope.milestone(packet.operation, packet.held_by, packet.launched_at, kNever);
  if (packet.walked_at != 0) scope.milestone(packet.operation, Stage::page_walk, packet.walked_at);
  if (packet.data_at > packet.launched_at)
    scope.milestone(packet.operation, Stage::payload_read, packet.data_at, packet.read_wait);
  const Time ready = packet.data_at + env_.params.tx_latency;
  scope.milestone(packet.operation, Stage::transmit, ready);
  if (resumed_at > ready) scope.milestone(packet.operation, Stage::pause, resumed_at, kNever);
  scope.milestone(packet.operation, Stage::transmit, now(), kNever);
}

SendEngines::SendEngines(const SendEngine::Services& services, const SendContexts& contexts)
    : contexts_(contexts), pacer_(services.pacer) {
  for (std::uint32_t index = 0; index < services.env.params.send_engines; ++index)
    engines_.push_back(std::make_unique<SendEngine>(services, *clocks_, index));
}

void SendEngines::configure(SendContext& context) const {
  const abi::QpShare share = abi::QpShare::from(context.qp->attr.reserved);
  context.priority = roce::priority_of(context.qp->route.traffic_class);
  context.weight = std::max<std::uint8_t>(share.weight, 1);
  if (share.weight != 0 && !have_weights()) clocks_->fill(1);
  pacer_.configure(context, 1000.0 * share.rate_kbps);
}

}  // namespace pvrdma
