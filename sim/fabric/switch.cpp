#include "sim/fabric/switch.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "model/core/delay_line.h"
#include "sim/fabric/fabric.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kUnbuffered = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kCutThroughBytes = 64;
constexpr std::uint64_t kJumboFrame = 9216;

bool is_for_a_group(Frame& frame) { return frame.size() > 0 && (frame.bytes()[0] & 1) != 0; }

}  // namespace

struct Switch::Port {
  Port(Switch& owner, const Scope& scope, Cable& from, Downlink& to)
      : number(scope.node()),
        uplink(from),
        downlink(to),
        headroom(owner.headroom_for(from)),
        cable(from.params(), scope, "switch", 0,
              [this, &owner](Cable::QueuedFrame& queued, Time /*first_bit*/, Time last_bit) {
                owner.depart(*this, queued, last_bit);
              }),
        crossing([this, &owner](FrameRef& frame) { owner.forward(*this, frame); }),
        dropped(scope, "switch.dropped"),
        unroutable(scope, "switch.unroutable"),
        pauses(scope, "switch.pauses_sent"),
        peak(scope, "switch.peak_queue_bytes"),
        queue_signal(scope.signal("switch.queue_bytes", 32)) {}

  std::uint32_t number;
  Cable& uplink;
  Downlink& downlink;
  std::uint64_t headroom;
  Cable cable;
  DelayLine<FrameRef> crossing;
  Time core_free_at = 0;
  std::uint64_t came_in = 0;    ///< Queued bytes that came in here, which is what PFC counts.
  std::uint64_t going_out = 0;  ///< Queued bytes that will leave here.
  bool pausing = false;
  Count dropped;
  Count unroutable;
  Count pauses;
  Count peak;
  Signal queue_signal;
};

Switch::Switch(const SwitchParams& params, Monitor& monitor) : params_(params), monitor_(monitor) {}

Switch::~Switch() = default;

void Switch::attach(Uplink& uplink, Downlink& downlink) {
  const auto number = static_cast<std::uint32_t>(ports_.size());
  const Scope scope(monitor_, "switch.port." + std::to_string(number), number);
  Port& port = *ports_.emplace_back(std::make_unique<Port>(*this, scope, uplink.cable(), downlink));
  downlink.connect(port.cable);
  uplink.connect([this, &port](FrameRef& frame, Time first_bit, Time last_bit) {
    receive(port, frame, first_bit, last_bit);
  });
}

// All that can still arrive once a pause has been decided: what the sender starts before it hears,
// what is on its way, and the frame that crossed the threshold.
std::uint64_t Switch::headroom_for(const Cable& uplink) const {
  const Time hop = uplink.time_of(kJumboFrame) + uplink.params().delay + params_.latency;
  const Time round_trip = params_.hops * (hop + uplink.pause_trip()) + Uplink::kLookahead;
  const double bytes_per_tick = static_cast<double>(uplink.params().rate) / 8 / kSecond;
  return static_cast<std::uint64_t>(static_cast<double>(round_trip) * bytes_per_tick) +
         2 * kJumboFrame;
}

Switch::Port* Switch::port_for(Frame& frame) const {
  const auto bytes = frame.bytes();
  if (bytes.size() < 6) return nullptr;
  const std::size_t node = (std::size_t{bytes[4]} << 8 | bytes[5]) - 1;
  if (node >= ports_.size() || !std::ranges::equal(bytes.first(6), Fabric::mac_of(node))) {
    return nullptr;
  }
  return ports_[node].get();
}

void Switch::receive(Port& in, FrameRef& frame, Time first_bit, Time last_bit) {
  const Time length = last_bit - first_bit;
  const Port* out = params_.forwarding == Forwarding::cut_through ? port_for(*frame) : nullptr;
  const Time stored =
      out != nullptr ? std::min(length, in.uplink.time_of(kCutThroughBytes)) : length;
  const Time hop = stored + params_.latency;
  const Time core = (params_.hops - 1) * (hop + in.uplink.params().delay);

  // A short frame catches up with a long one at each store-and-forward hop, and queues behind it.
  const Time start = std::max(first_bit + core, in.core_free_at);
  in.core_free_at = start + length;
  frame->tag().wait += start - first_bit - core;

  Time ready = start + hop;
  if (out != nullptr) {
    // A faster port must not run out of bits.
    const Cable& cable = out->cable;
    const Time sending = cable.time_of(wire_bytes(frame->bytes(), cable.params().framing));
    if (stored + sending < length) ready += length - stored - sending;
  }
  in.crossing.push(ready, frame);
}

void Switch::forward(Port& in, FrameRef& frame) {
  if (Port* out = port_for(*frame)) {
    queued(in, *out, std::move(frame));
  } else if (is_for_a_group(*frame)) {
    for (const auto& port : ports_) {
      if (port.get() != &in) queued(in, *port, Frame::copy_of(frame->bytes()));
    }
  } else {
    ++in.unroutable;
    monitor_.report(frame->tag().operation, Fate::dropped);
  }
}

void Switch::queued(Port& in, Port& out, FrameRef frame) {
  Cable::QueuedFrame queued{std::move(frame), now(), kUnbuffered};
  if (out.cable.is_clear(queued.ready)) {
    out.cable.transmit(queued);
    return;
  }
  const std::uint32_t bytes = wire_bytes(queued.frame->bytes(), in.uplink.params().framing);
  if (params_.pfc ? in.came_in + bytes > params_.buffer + in.headroom
                  : out.going_out + bytes > params_.buffer) {
    ++out.dropped;
    monitor_.report(queued.frame->tag().operation, Fate::dropped);
    return;
  }
  in.came_in += bytes;
  out.going_out += bytes;
  out.peak.raise_to(out.going_out);
  out.queue_signal.set(out.going_out, now());
  if (params_.pfc && in.came_in > params_.buffer) set_pause(in, true);
  queued.origin = in.number;
  out.cable.enqueue(std::move(queued));
}

void Switch::depart(Port& out, Cable::QueuedFrame& queued, Time last_bit) {
  if (queued.origin != kUnbuffered) {
    Port& in = *ports_[queued.origin];
    const std::uint32_t bytes = wire_bytes(queued.frame->bytes(), in.uplink.params().framing);
    in.came_in -= bytes;
    out.going_out -= bytes;
    out.queue_signal.set(out.going_out, now());
    if (in.came_in <= params_.buffer / 2) set_pause(in, false);
  }
  out.downlink.deliver(queued.frame, last_bit + out.cable.params().delay);
}

void Switch::set_pause(Port& in, bool pause) const {
  if (in.pausing == pause) return;
  in.pausing = pause;
  if (pause) ++in.pauses;
  in.uplink.request_pause(pause, params_.hops * in.uplink.pause_trip());
}

}  // namespace pvrdma::sim
