#include "model/qp/transmit/egress.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "model/roce/syndrome.h"

namespace pvrdma {
namespace {

/// Two for each of the most QPs that there can be. Only a flood at a paused port gets there.
constexpr std::size_t kMaxQueuedReplies = 1 << 17;

std::uint8_t cnp_class(const QpParams& params) {
  return static_cast<std::uint8_t>(params.cc.cnp_dscp << 2);
}

}  // namespace

Egress::Egress(QpEnvironment& env, const SendContexts& contexts, const SendEngines& engines,
               const PayloadWriter& writer, Datapath& datapath, Loopback loopback)
    : env_(env),
      contexts_(contexts),
      engines_(engines),
      writer_(writer),
      datapath_(datapath),
      loopback_(std::move(loopback)),
      signals_(env.scope, "tx"),
      paused_signal_(env.scope.signal("tx.paused", 1)) {}

void Egress::offer(const SendEngine& engine, unsigned priority) {
  lanes_[priority].offering |= std::uint64_t{1} << engine.index();
  offered_ |= 1U << priority;
  alarm_.expect({&engine.oldest(priority), sizeof(Outbound)});
  pump_by(engine.ready_at(priority));
}

void Egress::queue_reply(std::uint32_t handle, const Reply& reply) {
  SendContext& context = contexts_[handle];
  Lane& lane = lanes_[context.priority];
  const Time current = now();
  if (context.queued_reply - lane.replies_sent < lane.replies.size()) {
    QueuedReply& queued = lane.replies[context.queued_reply - lane.replies_sent];
    const bool in_pipeline =
        queued.ready >= current && queued.ready <= current + env_.params.tx_latency;
    // Its priority may have changed, and then the position is one of another queue.
    const bool is_own = queued.context.get() == &context && !queued.is_cnp;
    if (is_own && !in_pipeline && reply.is_ack() && queued.reply.is_ack()) {
      const std::uint32_t marks = queued.reply.marks;
      queued.reply = reply;
      queued.reply.marks += marks;
      queued.after_writes = writer_.unchecked_writes(handle);
      ++acks_coalesced_;
      return;
    }
  }
  context.queued_reply = lane.replies_sent + lane.replies.size();
  push_reply(context.priority,
             {SendRef(context), reply, current + env_.params.ack_delay + env_.params.tx_latency,
              writer_.unchecked_writes(handle)});
}

void Egress::queue_cnp(SendContext& context) {
  push_reply(
      roce::priority_of(cnp_class(env_.params)),
      {.context = SendRef(context), .ready = now() + env_.params.tx_latency, .is_cnp = true});
}

void Egress::push_reply(unsigned priority, QueuedReply queued) {
  Fifo<QueuedReply>& replies = lanes_[priority].replies;
  if (replies.size() == kMaxQueuedReplies) return;
  replies.push(std::move(queued));
  replying_ |= 1U << priority;
  pump_by(replies.front().ready);
}

void Egress::set_paused_priorities(std::uint8_t priorities) {
  const unsigned resumed = paused_priorities_ & ~unsigned{priorities};
  paused_priorities_ = priorities;
  for (unsigned priority = 0; priority < roce::kPriorities; ++priority) {
    if ((resumed >> priority & 1) != 0) lanes_[priority].resumed_at = now();
  }
  paused_signal_.set(paused_ || priorities != 0, now());
  if (resumed != 0) pump_by(now());
}

void Egress::pump() {
  while (!paused_) {
    Time earliest = kNever;
    if (send_a_reply(earliest) || send_a_packet(earliest)) continue;
    // What was offered while the port was being filled may be too early by now.
    alarm_.cancel();
    pump_by(earliest);
    return;
  }
}

bool Egress::send_a_reply(Time& earliest) {
  for (unsigned left = replying_ & ~paused_priorities_; left != 0; left ^= std::bit_floor(left)) {
    Lane& lane = lanes_[std::bit_width(left) - 1];
    const QueuedReply& oldest = lane.replies.front();
    if (oldest.after_writes > env_.dma.writes_ended()) {
      env_.dma.await_write(alarm_);
    } else if (std::max(oldest.ready, free_at_) > now()) {
      earliest = std::min(earliest, oldest.ready);
    } else {
      const QueuedReply queued = lane.replies.pop();
      ++lane.replies_sent;
      if (lane.replies.empty()) replying_ ^= std::bit_floor(left);
      send_reply(queued);
      return true;
    }
  }
  return false;
}

bool Egress::send_a_packet(Time& earliest) {
  for (unsigned left = offered_ & ~paused_priorities_; left != 0; left ^= std::bit_floor(left)) {
    const unsigned priority = std::bit_width(left) - 1;
    Lane& lane = lanes_[priority];
    if (SendEngine* engine = choose_engine(priority, earliest)) {
      lane.next_engine = static_cast<int>(engine->index()) + 1;
      send(engine->take(priority, lane.resumed_at));
      return true;
    }
    if (lane.offering == 0) offered_ ^= 1U << priority;
  }
  return false;
}

SendEngine* Egress::choose_engine(unsigned priority, Time& earliest) {
  const Time current = now();
  Lane& lane = lanes_[priority];
  SendEngine* chosen = nullptr;
  for (std::uint64_t left = std::rotr(lane.offering, lane.next_engine); left != 0;
       left &= left - 1) {
    const int index = (lane.next_engine + std::countr_zero(left)) % kMaxSendEngines;
    SendEngine& engine = engines_[index];
    const Time ready = engine.ready_at(priority);
    if (ready == kNever) {
      lane.offering &= ~(std::uint64_t{1} << index);
    } else if (ready > current || free_at_ > current) {
      if (ready < earliest) alarm_.expect({&engine.oldest(priority), sizeof(Outbound)});
      earliest = std::min(earliest, ready);
    } else if (!engines_.have_weights()) {
      return &engine;
    } else if (chosen == nullptr ||
               engine.oldest(priority).virtual_time < chosen->oldest(priority).virtual_time) {
      chosen = &engine;
    }
  }
  return chosen;
}

void Egress::send_reply(const QueuedReply& queued) {
  const SendContext* context = queued.context.get();
  if (context == nullptr) return;
  if (queued.is_cnp) return send_cnp(*context->qp);
  if (writer_.lost_request(context->handle()) && queued.reply.syndrome != roce::kRemoteOperationNak)
    return;
  // No one answers for a marked ACK, so it is not ECN-capable.
  roce::Route route = context->qp->route;
  if (context->pace && context->pace->control) route.traffic_class &= ~roce::kEcnMarked;
  Outbound packet;
  packet.build(route, queued.reply.headers(*context->qp), 0, env_.params.moves_payload);
  packet.seal();
  queued.reply.echo_in(*packet.frame);
  packet.frame->tag().wait = now() - queued.ready;
  send(packet);
}

void Egress::send_cnp(const QueuePair& qp) {
  roce::Route route = qp.route;
  route.traffic_class = cnp_class(env_.params);
  Outbound packet;
  packet.build(route, {.opcode = roce::kCnp, .dest_qpn = qp.attr.dest_qp_num}, roce::kCnpZeros,
               true);
  const std::span<std::uint8_t> zeros = packet.payload().first(roce::kCnpZeros);
  std::ranges::fill(zeros, 0);
  *(zeros.data() - roce::kBecnByte) = roce::kBecn;
  packet.seal();
  send(packet);
}

void Egress::send(const Outbound& packet) {
  if (!packet.frame) return;
  packet.frame->tag().sender = env_.scope.node();
  if (Telemetry* telemetry = packet.frame->telemetry())
    (telemetry->is_echo ? telemetry->echoed_at : telemetry->sent_at) = now();
  ++tx_packets_;
  if (roce::info_of(packet.opcode).has(roce::OpcodeInfo::kPayload)) ++tx_data_packets_;
  // The port holds one frame, so a wait for the datapath delays the next.
  passed_at_ = datapath_.pass(*packet.frame, now());
  if (std::memcmp(packet.frame->get_data_ptr(), env_.mac.data(), env_.mac.size()) != 0) {
    port_.send(*packet.frame, now());
    paused_ = !port_.is_ready();
    if (!paused_) free_at_ = port_.request_ended();
  } else {
    paused_ = !loopback_(packet.frame);
  }
  free_at_ = std::max(free_at_, passed_at_);
  signals_.show(packet.opcode, packet.psn, packet.dest_qpn, now(), free_at_);
  if (paused_) paused_signal_.set(true, now());
}

void Egress::resume(Time at) {
  paused_ = false;
  free_at_ = std::max(at, passed_at_);
  paused_signal_.set(paused_priorities_ != 0, at);
  pump_by(at);
}

}  // namespace pvrdma
