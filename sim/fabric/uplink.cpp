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
    : socket_(("from_node_" + std::to_string(scope.node())).c_str()),
      scope_(scope),
      tap_(tap),
      cable_(params, scope, "link", kLookahead,
             [this](Cable::Passenger& passenger, Time first_bit, Time last_bit) {
               depart(passenger, first_bit, last_bit);
             }),
      loss_(scope, "link.lost", params.loss, seed),
      corruption_(scope, "link.corrupted", params.corruption, seed),
      duplication_(scope, "link.duplicated", params.duplication, seed),
      reordering_(scope, "link.reordered", params.reordering, seed),
      held_back_([this](FrameRef& frame) { cable_.enqueue({std::move(frame), now(), kFault}); }) {
  socket_.bind(*this);
}

Uplink::~Uplink() {
  if (withheld_is_held_ && withheld_ != nullptr) withheld_->release();
}

tlm::tlm_sync_enum Uplink::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                           sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
  Cable::Passenger passenger{Frame::adopt(payload), instant_of(delay), kNode};
  cable_.add_wait(passenger.frame->tag().wait);
  if (!cable_.is_clear(passenger.ready)) {
    withheld_is_held_ = payload.has_mm();
    if (withheld_is_held_) payload.acquire();
    withheld_ = &payload;
    passenger.origin = kNodeWaiting;
    cable_.enqueue(std::move(passenger));
    return tlm::TLM_ACCEPTED;
  }
  delay = delay_until(cable_.transmit(passenger));
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  return tlm::TLM_COMPLETED;
}

void Uplink::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
  payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
}

void Uplink::depart(Cable::Passenger& passenger, Time first_bit, Time last_bit) {
  // Until its first bit leaves, a frame waits in the adapter and not on the network.
  if (FrameTag& tag = passenger.frame->tag(); tag.operation && passenger.origin != kFault) {
    scope_.milestone(tag.operation, Stage::transmit, first_bit, kNever);
    tag.wait = 0;
  }
  if (passenger.origin == kFault || survives(passenger.frame, first_bit)) {
    const Time delay = cable_.params().delay;
    if (sink_) sink_(passenger.frame, first_bit + delay, last_bit + delay);
  }
  if (passenger.origin == kNodeWaiting) release_sender(last_bit);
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

void Uplink::release_sender(Time free_at) {
  tlm::tlm_generic_payload& payload = *std::exchange(withheld_, nullptr);
  const bool counted = payload.has_mm();
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  // The response is the END_REQ that was withheld, and the end of the transaction too.
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = delay_until(free_at);
  socket_->nb_transport_bw(payload, phase, delay);
  if (counted) payload.release();
}

}  // namespace pvrdma::sim
