#include "sim/fabric/cable.h"

#include <utility>

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kEthernetHeaderBytes = 14;
constexpr std::uint32_t kShortestFrame = 60;
constexpr std::uint32_t kFcsPreambleAndGap = 4 + 8 + 12;
constexpr std::uint32_t kLrhAndVcrc = 8 + 2;

/// What precedes the BTH, and InfiniBand does without inside one subnet.
std::uint32_t routing_header_bytes(std::span<const std::uint8_t> frame) {
  if (frame.size() < kEthernetHeaderBytes) return 0;
  switch (frame[12] << 8 | frame[13]) {
    case 0x0800: return kEthernetHeaderBytes + 20 + 8;
    case 0x86dd: return kEthernetHeaderBytes + 40 + 8;
    case 0x8915: return kEthernetHeaderBytes + 40;
    default: return kEthernetHeaderBytes;
  }
}

}  // namespace

std::uint32_t wire_bytes(std::span<const std::uint8_t> frame, Framing framing) {
  const auto size = static_cast<std::uint32_t>(frame.size());
  if (framing == Framing::roce) return std::max(size, kShortestFrame) + kFcsPreambleAndGap;
  return size - std::min(size, routing_header_bytes(frame)) + kLrhAndVcrc;
}

Cable::Cable(const LinkParams& params, const Scope& scope, const std::string& prefix,
             Time lookahead, Departure on_departure)
    : params_(params),
      clock_(static_cast<double>(params.rate) * (1 - params.overhead)),
      lookahead_(lookahead),
      on_departure_(std::move(on_departure)),
      port_(scope, prefix + ".tx"),
      frames_(scope, prefix + ".tx_frames"),
      bytes_(scope, prefix + ".tx_wire_bytes"),
      pauses_(scope, prefix + ".pauses_received"),
      frame_signal_(scope.signal(prefix + ".tx_frame_bytes", 16)),
      paused_signal_(scope.signal(prefix + ".paused", 1)) {}

Time Cable::pause_trip() const {
  return params_.delay + clock_(kShortestFrame + kFcsPreambleAndGap);
}

Time Cable::transmit(QueuedFrame& queued) {
  Frame& frame = *queued.frame;
  const std::uint32_t bytes = wire_bytes(frame.bytes(), params_.framing);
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
  if (queue_.empty() && !paused_) {
    const Time start = std::max(queued.ready, port_.free_at());
    alarm_.ring_by(start - std::min(start, lookahead_));
  }
  queue_.push(std::move(queued));
}

void Cable::drain() {
  while (!queue_.empty() && !paused_) {
    const Time start = std::max(queue_.front().ready, port_.free_at());
    if (start > now() + lookahead_) {
      alarm_.ring_by(start - lookahead_);
      return;
    }
    QueuedFrame queued = queue_.pop();
    transmit(queued);
  }
}

void Cable::set_paused(bool paused) {
  if (paused) ++pauses_;
  paused_ = paused || stuck_;
  paused_signal_.set(paused_, now());
  drain();
}

}  // namespace pvrdma::sim
