#include "sim/fabric/switch.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kUnbuffered = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kCutThroughBytes = 64;

bool is_for_a_group(Frame& frame) { return frame.size() > 0 && (frame.bytes()[0] & 1) != 0; }

std::uint32_t room_for(const QueuedFrame& queued, const Switch::Port& in) {
  return wire_bytes(*queued.frame, in.cable.params().framing);
}

void report_drop(const Switch::Port& at, Frame& frame) {
  at.scope.monitor().report(frame.tag().operation, Fate::dropped);
}

}  // namespace

Switch::Port::Port(Switch& its_switch, const PortConfig& config)
    : owner(its_switch),
      index(static_cast<std::uint32_t>(owner.ports_.size())),
      further_hops(config.further_hops),
      cable(config.link, config.scope, "switch", 0,
            [this](QueuedFrame& frame, Time first_bit, Time last_bit) {
              owner.depart(*this, frame, first_bit, last_bit);
            }),
      crossing([this](FrameRef& frame) { owner.forward(*this, frame); }),
      limits(config.limits),
      peak(config.scope, "switch.peak_queue_bytes"),
      marker(owner.params_.ecn, owner.params_.scale_of(config.link), config.scope, owner.seed_),
      pauses(cable, config.scope, "switch", config.address),
      scope(config.scope),
      dropped(scope, "switch.dropped"),
      unroutable(scope, "switch.unroutable"),
      queue_signal(scope.signal("switch.queue_bytes", 32)) {
  cable.queues().share_below(static_cast<unsigned>(owner.params_.strict_from),
                             owner.params_.weights);
  if (config.link.loss > 0)
    loss = std::make_unique<Fault>(scope, "link.lost", config.link.loss, owner.seed_);
}

Switch::Switch(const SwitchParams& params, std::uint64_t seed, Router router)
    : params_(params), seed_(seed), router_(std::move(router)), buffer_(params) {}

Switch::Port& Switch::add_port(const PortConfig& config) {
  buffer_.add_port(config.limits);
  ports_.push_back(std::make_unique<Port>(*this, config));
  return *ports_.back();
}

void Switch::receive(Port& in, FrameRef& frame, Time first_bit, Time last_bit) {
  const Time length = last_bit - first_bit;
  const Port* out = params_.forwarding == Forwarding::cut_through ? router_(*frame) : nullptr;
  const Time stored =
      out != nullptr ? std::min(length, in.cable.time_of(kCutThroughBytes)) : length;
  const Time hop = stored + params_.latency;
  const Time core = in.further_hops * (hop + in.cable.params().delay);

  // A short frame catches up with a long one at each store-and-forward hop, and queues behind it.
  const Time start = std::max(first_bit + core, in.core_free_at);
  in.core_free_at = start + length;
  frame->tag().wait += start - first_bit - core;

  Time ready = start + hop;
  if (out != nullptr) {
    // A faster port must not run out of bits.
    const Cable& cable = out->cable;
    const Time sending = cable.time_of(wire_bytes(*frame, cable.params().framing));
    if (stored + sending < length) ready += length - stored - sending;
  }
  in.crossing.push(ready, frame);
}

void Switch::forward(Port& in, FrameRef& frame) {
  if (Port* out = router_(*frame)) {
    enqueue(in, *out, std::move(frame));
  } else if (is_for_a_group(*frame)) {
    for (const auto& port : ports_) {
      if (port.get() != &in && port->floods) enqueue(in, *port, frame->copy());
    }
  } else {
    ++in.unroutable;
    report_drop(in, *frame);
  }
}

void Switch::enqueue(Port& in, Port& out, FrameRef frame) {
  const std::uint8_t priority = priority_of(frame->bytes());
  QueuedFrame queued{std::move(frame), now(), kUnbuffered, priority};
  if (out.cable.is_clear(queued)) {
    out.cable.transmit(queued);
    return;
  }
  const std::uint32_t bytes = room_for(queued, in);
  Port& holder = params_.pfc ? in : out;
  if (!buffer_.admit(holder.accounts[priority], holder.limits, priority, bytes)) {
    ++out.dropped;
    return report_drop(out, *queued.frame);
  }
  out.queued[priority] += bytes;
  out.all_queued.set(out.all_queued.bytes() + bytes);
  out.peak.raise_to(out.all_queued.bytes());
  out.queue_signal.set(out.all_queued.bytes(), now());
  if (params_.pfc && buffer_.must_pause(in.accounts[priority], in.limits))
    in.pauses.set(1U << priority, true);
  queued.origin = in.index;
  out.cable.enqueue(std::move(queued));
}

void Switch::depart(Port& out, QueuedFrame& queued, Time first_bit, Time last_bit) {
  if (queued.origin != kUnbuffered) {
    release(out, queued);
    out.marker.pass(queued.frame, out.queued[queued.priority], first_bit);
  }
  if (Telemetry* telemetry = queued.frame->telemetry();
      telemetry != nullptr && telemetry->has_records && !telemetry->is_echo) {
    telemetry->hops.push_back(
        {last_bit, out.cable.bytes_sent(), out.queued[queued.priority], out.cable.rate()});
  }
  if (out.loss && out.loss->strikes()) return report_drop(out, *queued.frame);
  const Time delay = out.cable.params().delay;
  if (out.node != nullptr) return out.node->deliver(queued.frame, last_bit + delay);
  out.peer->owner.receive(*out.peer, queued.frame, first_bit + delay, last_bit + delay);
}

void Switch::release(Port& out, const QueuedFrame& queued) {
  Port& in = *ports_[queued.origin];
  const std::uint32_t bytes = room_for(queued, in);
  buffer_.release((params_.pfc ? in : out).accounts[queued.priority], bytes);
  out.queued[queued.priority] -= bytes;
  out.all_queued.set(out.all_queued.bytes() - bytes);
  out.queue_signal.set(out.all_queued.bytes(), now());
  resume_if_drained(in, queued.priority);
}

void Switch::resume_if_drained(Port& in, unsigned priority) {
  if (in.pauses.is_pausing(priority) && buffer_.may_resume(in.accounts[priority], in.limits))
    in.pauses.set(1U << priority, false);
}

void Switch::review_pauses(Port& in) {
  for (unsigned priority = 0; priority < kPriorities; ++priority) resume_if_drained(in, priority);
}

}  // namespace pvrdma::sim
