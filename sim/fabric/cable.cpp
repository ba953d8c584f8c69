#include "sim/fabric/cable.h"

#include <bit>
#include <utility>

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {

Cable::Cable(const LinkParams& params, const Scope& scope, const std::string& prefix,
             Time lookahead, Departure on_departure)
    : port_(scope, prefix + ".tx"),
      frames_(scope, prefix + ".tx_frames"),
      bytes_(scope, prefix + ".tx_wire_bytes"),
      on_departure_(std::move(on_departure)),
      clock_(rate_of(params)),
      lookahead_(lookahead),
      params_(params),
      pauses_(scope, prefix + ".pauses_received"),
      frame_signal_(scope.signal(prefix + ".tx_frame_bytes", 16)),
      paused_signal_(scope.signal(prefix + ".paused", 1)),
      priorities_signal_(scope.signal(prefix + ".paused_priorities", kPriorities)) {}

Time Cable::transmit(QueuedFrame& queued) {
  Frame& frame = *queued.frame;
  const std::uint32_t bytes = wire_bytes(frame, params_.framing);
  const Time released = std::max(queued.ready, now());
  const Time first_bit = port_.reserve(released, clock_(bytes));
  const Time last_bit = port_.free_at();
  port_.add_wait(released - queued.ready);
  frame.tag().wait += first_bit - queued.ready;
  ++frames_;
  bytes_ += bytes;
  frame_signal_.span(frame.size(), first_bit, last_bit);
  on_departure_(queued, first_bit, last_bit);
  return last_bit;
}

void Cable::enqueue(QueuedFrame queued) {
  if (sendable() == 0 && !is_paused(queued.priority)) {
    const Time start = std::max(queued.ready, port_.free_at());
    alarm_.expect(footprint_of(queued.frame));
    alarm_.ring_by(start - std::min(start, lookahead_));
  }
  queues_.push(std::move(queued));
}

void Cable::drain() {
  const Time horizon = now() + lookahead_;
  while (sendable() != 0) {
    if (port_.free_at() > horizon) {
      const unsigned likeliest = std::bit_width(sendable()) - 1;
      alarm_.expect(footprint_of(queues_[likeliest].front().frame));
      return alarm_.ring_by(port_.free_at() - lookahead_);
    }
    const unsigned priority = queues_.choose(sendable());
    const Time ready = queues_[priority].front().ready;
    if (ready > horizon) return alarm_.ring_by(ready - lookahead_);
    QueuedFrame queued = queues_.pop(priority);
    transmit(queued);
  }
}

void Cable::obey(PauseRequest request) {
  if (request.pause) ++pauses_;
  paused_ = (request.pause ? paused_ | request.priorities : paused_ & ~request.priorities) | stuck_;
  paused_signal_.set(paused_ != 0, now());
  priorities_signal_.set(paused_, now());
  if (on_pause_) on_pause_(paused_);
  drain();
}

}  // namespace pvrdma::sim
