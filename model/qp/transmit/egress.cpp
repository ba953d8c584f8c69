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

void Egress::offer(const SendEngine& engine) {
  offering_ |= std::uint64_t{1} << engine.index();
  pump_by(engine.ready_at());
}

void Egress::queue_reply(std::uint32_t handle, const Reply& reply) {
  SendContext& context = contexts_[handle];
  const Time current = now();
  if (context.queued_reply - replies_sent_ < replies_.size()) {
    QueuedReply& queued = replies_[context.queued_reply - replies_sent_];
    const bool in_pipeline =
        queued.ready >= current && queued.ready <= current + env_.params.tx_latency;
    if (!in_pipeline && reply.is_ack() && queued.reply.is_ack()) {
      queued.reply = reply;
      queued.after_writes = writer_.unchecked_writes(handle);
      ++acks_coalesced_;
      return;
    }
  }
  if (replies_.size() == kMaxQueuedReplies) return;
  context.queued_reply = replies_sent_ + replies_.size();
  replies_.push({SendRef(context), reply, current + env_.params.ack_delay + env_.params.tx_latency,
                 writer_.unchecked_writes(handle)});
  pump_by(replies_.front().ready);
}

Time Egress::reply_ready_at() {
  if (replies_.empty()) return kNever;
  if (replies_.front().after_writes <= env_.dma.writes_ended()) return replies_.front().ready;
  env_.dma.await_write(alarm_);
  return kNever;
}

void Egress::pump() {
  const Time current = now();
  while (!paused_) {
    Time earliest = reply_ready_at();
    if (earliest <= current && free_at_ <= current) {
      send_reply();
      continue;
    }
    SendEngine* chosen = nullptr;
    for (std::uint64_t left = std::rotr(offering_, next_engine_); left != 0 && chosen == nullptr;
         left &= left - 1) {
      const int index = (next_engine_ + std::countr_zero(left)) % kMaxSendEngines;
      SendEngine& engine = engines_[index];
      const Time ready = engine.ready_at();
      if (ready == kNever) {
        offering_ &= ~(std::uint64_t{1} << index);
      } else if (ready <= current && free_at_ <= current) {
        chosen = &engine;
        next_engine_ = index + 1;
      } else {
        earliest = std::min(earliest, ready);
      }
    }
    if (chosen == nullptr) {
      // What was offered while the port was being filled may be too early by now.
      alarm_.cancel();
      pump_by(earliest);
      return;
    }
    send(chosen->take());
  }
}

void Egress::send_reply() {
  const QueuedReply queued = replies_.pop();
  ++replies_sent_;
  const SendContext* context = queued.context.get();
  if (context == nullptr || (writer_.lost_request(context->handle()) &&
                             queued.reply.syndrome != roce::kRemoteOperationNak))
    return;
  Outbound packet;
  packet.build(context->qp->route, queued.reply.headers(*context->qp), 0);
  packet.seal();
  packet.frame->tag().wait = now() - queued.ready;
  send(packet);
}

void Egress::send(const Outbound& packet) {
  if (!packet.frame) return;
  packet.frame->tag().sender = env_.scope.node();
  ++tx_packets_;
  if (roce::info_of(packet.opcode).has(roce::OpcodeInfo::kPayload)) ++tx_data_packets_;
  // The port holds one frame, so a wait for the datapath delays the next.
  passed_at_ = datapath_.pass(packet.frame->bytes(), now());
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
  paused_signal_.set(false, at);
  pump_by(at);
}

}  // namespace pvrdma
