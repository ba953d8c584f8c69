#include "model/qp/receive_buffer.h"

#include <algorithm>
#include <utility>

#include "model/qp/datapath.h"

namespace pvrdma {

ReceiveBuffer::ReceiveBuffer(Datapath& path, tlm::tlm_target_socket<>& socket)
    : path_(path),
      socket_(socket),
      slot_(path.scope, "qp.receive_pipeline"),
      pipeline_([this](FrameRef& frame) { path_.ingress.on_frame(std::move(frame)); }),
      stalls_(path.scope, "qp.rx_stalls"),
      dropped_(path.scope, "qp.rx_dropped"),
      held_signal_(path.scope.signal("rx.buffered", 27)) {}

tlm::tlm_sync_enum ReceiveBuffer::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                  tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ || try_admit(payload, instant_of(delay))) return tlm::TLM_COMPLETED;
  ++stalls_;
  withheld_ = &payload;
  withheld_arrival_ = instant_of(delay);
  path_.dma.await_write(retry_alarm_);
  return tlm::TLM_ACCEPTED;
}

void ReceiveBuffer::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  if (try_admit(payload, instant_of(delay))) return;
  ++dropped_;
  if (const auto* tag = payload.get_extension<FrameTag>())
    path_.scope.monitor().report(tag->operation, Fate::dropped);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

bool ReceiveBuffer::loop_back(const FrameRef& frame) {
  ++path_.counters.loopback_packets;
  frame->tag().arrived = now();
  if (has_room(frame->size())) {
    admit(frame, now());
    return true;
  }
  looped_ = frame;
  path_.dma.await_write(retry_alarm_);
  return false;
}

bool ReceiveBuffer::has_room(std::size_t size) const {
  const std::uint64_t used = held_bytes_ + path_.dma.queued_write_bytes();
  return used == 0 || used + size <= path_.params.rx_buffer;
}

bool ReceiveBuffer::try_admit(tlm::tlm_generic_payload& payload, Time arrival) {
  if (!payload.is_write()) {
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    return true;
  }
  if (!has_room(payload.get_data_length())) return false;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
  admit(Frame::adopt(payload), arrival);
  return true;
}

void ReceiveBuffer::admit(FrameRef frame, Time arrival) {
  const Time start = slot_.reserve(std::max(arrival, now()), path_.params.rx_interval);
  slot_.add_wait(std::max(arrival, now()) - arrival);
  const Time decided = start + path_.params.rx_latency;
  FrameTag& tag = frame->tag();
  tag.arrived = std::min(tag.arrived, arrival);
  path_.scope.milestone_of(tag.sender, tag.operation, Stage::wire, tag.arrived, tag.wait);
  path_.scope.milestone(tag.operation, Stage::receive, decided, start - tag.arrived);
  held_bytes_ += frame->size();
  held_signal_.add(static_cast<std::int64_t>(frame->size()), std::max(arrival, now()));
  const Extent bytes = frame->whole();
  pipeline_.push(decided, std::move(frame), {bytes});
}

void ReceiveBuffer::release(const Frame& frame) {
  held_bytes_ -= frame.size();
  held_signal_.add(-static_cast<std::int64_t>(frame.size()), now());
  if (withheld_ != nullptr || looped_) retry_alarm_.ring_by(now());
}

void ReceiveBuffer::retry() {
  if (looped_ && has_room(looped_->size())) {
    admit(std::exchange(looped_, {}), now());
    path_.egress.resume(now());
  }
  if (withheld_ != nullptr && try_admit(*withheld_, withheld_arrival_)) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = delay_until(std::max(now(), withheld_arrival_));
    socket_->nb_transport_bw(*std::exchange(withheld_, nullptr), phase, delay);
  }
  if (withheld_ != nullptr || looped_) path_.dma.await_write(retry_alarm_);
}

}  // namespace pvrdma
