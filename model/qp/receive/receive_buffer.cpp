#include "model/qp/receive/receive_buffer.h"

#include <algorithm>
#include <utility>

namespace pvrdma {

ReceiveBuffer::ReceiveBuffer(QpEnvironment& env, Egress& egress, Datapath& datapath,
                             std::function<void(FrameRef&)> on_frame)
    : env_(env),
      egress_(egress),
      datapath_(datapath),
      slot_(env.scope, "qp.receive_pipeline"),
      on_frame_(std::move(on_frame)),
      stalls_(env.scope, "qp.rx_stalls"),
      dropped_(env.scope, "qp.rx_dropped"),
      held_signal_(env.scope.signal("rx.buffered", 27)) {}

Time ReceiveBuffer::on_request(Payload& payload, Time arrival) {
  if (!payload.is_write()) {
    port_.respond(payload, tlm::TLM_COMMAND_ERROR_RESPONSE, arrival);
    return arrival;
  }
  if (try_admit(payload, arrival)) return arrival;
  if (port_.is_blocking()) {
    // A wire does not wait, and b_transport has no way to pause the sender.
    ++dropped_;
    if (const auto* tag = payload.get_extension<FrameTag>())
      env_.scope.monitor().report(tag->operation, Fate::dropped);
    port_.respond(payload, tlm::TLM_OK_RESPONSE, arrival);
    return arrival;
  }
  ++stalls_;
  withheld_ = &payload;
  withheld_arrival_ = arrival;
  env_.dma.await_write(retry_alarm_);
  return kNever;
}

bool ReceiveBuffer::loop_back(const FrameRef& frame) {
  ++loopback_packets_;
  frame->tag().arrived = now();
  if (has_room(frame->size())) {
    admit(frame, now());
    return true;
  }
  looped_ = frame;
  env_.dma.await_write(retry_alarm_);
  return false;
}

bool ReceiveBuffer::has_room(std::size_t size) const {
  const std::uint64_t used = held_bytes_ + env_.dma.unfinished_write_bytes();
  return used == 0 || used + size <= env_.params.rx_buffer;
}

bool ReceiveBuffer::try_admit(Payload& payload, Time arrival) {
  if (!has_room(Frame::size_of(payload))) return false;
  admit(Frame::adopt(payload), arrival);
  port_.respond(payload, tlm::TLM_OK_RESPONSE, std::max(now(), arrival));
  return true;
}

void ReceiveBuffer::admit(FrameRef frame, Time arrival) {
  const Time start =
      slot_.reserve(datapath_.pass(*frame, std::max(arrival, now())), env_.params.rx_interval);
  slot_.add_wait(std::max(arrival, now()) - arrival);
  const Time decided = start + env_.params.rx_latency;
  FrameTag& tag = frame->tag();
  tag.arrived = std::min(tag.arrived, arrival);
  env_.scope.milestone_of(tag.sender, tag.operation, Stage::wire, tag.arrived, tag.wait);
  env_.scope.milestone(tag.operation, Stage::receive, decided, start - tag.arrived);
  held_bytes_ += frame->size();
  held_signal_.add(static_cast<std::int64_t>(frame->size()), std::max(arrival, now()));
  const Footprint footprint = footprint_with_bytes(frame);
  pipeline_.push(decided, std::move(frame), footprint);
}

void ReceiveBuffer::on_decision_due(FrameRef& frame) {
  if (paused_ || !paused_frames_.empty()) [[unlikely]] {
    paused_frames_.push(std::move(frame));
    return;
  }
  on_frame_(frame);
}

void ReceiveBuffer::set_paused(bool paused) {
  paused_ = paused;
  if (!paused && !paused_frames_.empty()) resume_alarm_.ring_by(now());
}

void ReceiveBuffer::resume() {
  while (!paused_ && !paused_frames_.empty()) {
    FrameRef frame = paused_frames_.pop();
    on_frame_(frame);
  }
}

void ReceiveBuffer::release(const Frame& frame) {
  held_bytes_ -= frame.size();
  held_signal_.add(-static_cast<std::int64_t>(frame.size()), now());
  if (withheld_ != nullptr || looped_) retry_alarm_.ring_by(now());
}

void ReceiveBuffer::retry() {
  if (looped_ && has_room(looped_->size())) {
    full_time_ += now() - looped_->tag().arrived;
    admit(std::exchange(looped_, {}), now());
    egress_.resume(now());
  }
  if (withheld_ != nullptr && has_room(Frame::size_of(*withheld_))) {
    full_time_ += now() - std::min(now(), withheld_arrival_);
    try_admit(*std::exchange(withheld_, nullptr), withheld_arrival_);
  }
  if (withheld_ != nullptr || looped_) env_.dma.await_write(retry_alarm_);
}

}  // namespace pvrdma
