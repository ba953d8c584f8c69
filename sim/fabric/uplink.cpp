#include "sim/fabric/uplink.h"

#include <algorithm>
#include <utility>

#include "model/roce/icrc.h"
#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {
namespace {

// The Ethernet header is spared, so that the frame still reaches the receiver whose check it tests.
void flip_a_bit(Frame& frame, Random& random) {
  const std::size_t spared = frame.size() > 14 ? 14 : 0;
  if (frame.size() == 0) return;
  const std::uint64_t bit = random.below(8 * (frame.size() - spared));
  const std::size_t at = spared + bit / 8;
  if (at >= frame.bytes().size()) return frame.mark_damaged();
  // The ICRC leaves some fields out, so a hollow frame may survive as a whole one would.
  roce::Packet packet;
  const bool is_hollow =
      frame.is_hollow() &&
      roce::decode_hollow(frame.bytes(), frame.size(), packet) == roce::DecodeError::none;
  const auto icrc = [&] {
    return roce::icrc(packet.route.encapsulation, frame.bytes().subspan(spared));
  };
  const std::uint32_t before = is_hollow ? icrc() : 0;
  frame.bytes()[at] ^= 1U << bit % 8;
  if (is_hollow && icrc() != before) frame.mark_damaged();
}

}  // namespace

Uplink::Uplink(const LinkParams& params, const Scope& scope, std::uint64_t seed,
               const Fabric::Tap& tap)
    : port_(("from_node_" + std::to_string(scope.node())).c_str(),
            [this](Payload& payload, Time at) { return on_request(payload, at); }),
      scope_(scope),
      tap_(tap),
      cable_(params, scope, "link", kLookahead,
             [this](QueuedFrame& queued, Time first_bit, Time last_bit) {
               depart(queued, first_bit, last_bit);
             }),
      loss_(scope, "link.lost", params.loss, seed),
      corruption_(scope, "link.corrupted", params.corruption, seed),
      duplication_(scope, "link.duplicated", params.duplication, seed),
      reordering_(scope, "link.reordered", params.reordering, seed),
      held_back_([this](FrameRef& frame) { send_again(std::move(frame), now()); }) {}

Time Uplink::on_request(Payload& payload, Time at) {
  if (!payload.is_write()) {
    port_.respond(payload, tlm::TLM_COMMAND_ERROR_RESPONSE, at);
    return at;
  }
  QueuedFrame queued{Frame::adopt(payload), at, kNode};
  queued.priority = priority_of(queued.frame->bytes());
  cable_.add_wait(queued.frame->tag().wait);
  if (!cable_.is_clear(queued)) {
    withheld_[queued.priority].push(&payload);
    queued.origin = kNodeWaiting;
    cable_.enqueue(std::move(queued));
    return kNever;
  }
  const Time free_at = cable_.transmit(queued);
  port_.respond(payload, tlm::TLM_OK_RESPONSE, free_at);
  return free_at;
}

void Uplink::depart(QueuedFrame& queued, Time first_bit, Time last_bit) {
  // Until its first bit leaves, a frame waits in the adapter and not on the network.
  if (FrameTag& tag = queued.frame->tag(); tag.operation && queued.origin != kFault) {
    scope_.milestone(tag.operation, Stage::transmit, first_bit, kNever);
    tag.wait = 0;
  }
  if (queued.origin == kFault || survives(queued.frame, first_bit)) {
    const Time delay = cable_.params().delay;
    if (sink_) sink_(queued.frame, first_bit + delay, last_bit + delay);
  }
  if (queued.origin == kNodeWaiting)
    port_.respond(*withheld_[queued.priority].pop(), tlm::TLM_OK_RESPONSE, last_bit);
}

void Uplink::send_again(FrameRef frame, Time ready) {
  const std::uint8_t priority = priority_of(frame->bytes());
  cable_.enqueue({std::move(frame), ready, kFault, priority});
}

bool Uplink::survives(FrameRef& frame, Time first_bit) {
  const Monitor& monitor = scope_.monitor();
  monitor.report_frame(frame->bytes(), first_bit);
  if ((tap_ && !tap_(scope_.node(), frame->bytes())) || loss_.strikes()) {
    monitor.report(frame->tag().operation, Fate::dropped);
    return false;
  }
  if (duplication_.strikes()) {
    monitor.report(frame->tag().operation, Fate::duplicated);
    send_again(duplicate_of(*frame), first_bit);
  }
  if (corruption_.strikes()) {
    frame = duplicate_of(*frame);
    flip_a_bit(*frame, corruption_.random());
  }
  if (!reordering_.strikes()) return true;
  frame->tag().wait += cable_.params().reorder_delay;
  held_back_.push(first_bit + cable_.params().reorder_delay, frame);
  return false;
}

}  // namespace pvrdma::sim
