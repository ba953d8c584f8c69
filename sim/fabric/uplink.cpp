#include "sim/fabric/uplink.h"

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

FrameRef duplicate_of(Frame& frame) {
  FrameRef copy = Frame::copy_of(frame.bytes());
  copy->tag().copy_from(frame.tag());
  return copy;
}

// The Ethernet header is spared, so that the frame still reaches the receiver whose check it tests.
void flip_a_bit(Frame& frame, Random& random) {
  const std::size_t spared = frame.size() > 14 ? 14 : 0;
  if (frame.size() == 0) return;
  const std::uint64_t bit = random.below(8 * (frame.size() - spared));
  frame.bytes()[spared + bit / 8] ^= 1U << bit % 8;
}

}  // namespace

Fault::Fault(const Scope& scope, const std::string& name, double probability, std::uint64_t seed)
    : probability_(probability), count_(scope, name) {
  if (probability > 0) random_ = std::make_unique<Random>(seed, scope.name() + "." + name);
}

Uplink::Uplink(const LinkParams& params, const Scope& scope, std::uint64_t seed,
               const Fabric::Tap& tap)
    : port_(("from_node_" + std::to_string(scope.node())).c_str(),
            [this](Payload& payload, Time at) { return on_request(payload, at); }),
      scope_(scope),
      tap_(tap),
      cable_(params, scope, "link", kLookahead,
             [this](Cable::QueuedFrame& queued, Time first_bit, Time last_bit) {
               depart(queued, first_bit, last_bit);
             }),
      loss_(scope, "link.lost", params.loss, seed),
      corruption_(scope, "link.corrupted", params.corruption, seed),
      duplication_(scope, "link.duplicated", params.duplication, seed),
      reordering_(scope, "link.reordered", params.reordering, seed),
      held_back_([this](FrameRef& frame) { cable_.enqueue({std::move(frame), now(), kFault}); }) {}

Time Uplink::on_request(Payload& payload, Time at) {
  if (!payload.is_write()) {
    port_.respond(payload, tlm::TLM_COMMAND_ERROR_RESPONSE, at);
    return at;
  }
  Cable::QueuedFrame queued{Frame::adopt(payload), at, kNode};
  cable_.add_wait(queued.frame->tag().wait);
  if (!cable_.is_clear(at)) {
    withheld_.push(&payload);
    queued.origin = kNodeWaiting;
    cable_.enqueue(std::move(queued));
    return kNever;
  }
  const Time free_at = cable_.transmit(queued);
  port_.respond(payload, tlm::TLM_OK_RESPONSE, free_at);
  return free_at;
}

void Uplink::depart(Cable::QueuedFrame& queued, Time first_bit, Time last_bit) {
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
    port_.respond(*withheld_.pop(), tlm::TLM_OK_RESPONSE, last_bit);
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
    cable_.enqueue({duplicate_of(*frame), first_bit, kFault});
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
