#include "sim/fabric/inlet.h"

#include <algorithm>
#include <string>

namespace pvrdma::sim {

Inlet::Inlet(const Scope& scope, bool pfc)
    : socket_(("to_node_" + std::to_string(scope.node())).c_str()),
      monitor_(scope.monitor()),
      pfc_(pfc),
      dropped_(scope, "link.rx_dropped"),
      pauses_(scope, "link.pauses_sent") {
  socket_.bind(*this);
}

void Inlet::deliver(FrameRef& frame, Time arrival) {
  frame->tag().arrived = last_arrival_ = std::max(last_arrival_, arrival);
  if (held_.empty() && open_at_ <= last_arrival_) {
    hand_over(frame, last_arrival_);
    return;
  }
  if (held_.empty()) alarm_.ring_by(last_arrival_);
  held_.push({frame, last_arrival_});
}

void Inlet::hand_over(FrameRef& frame, Time at) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay = delay_until(at);
  frame->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  const tlm::tlm_sync_enum status = socket_->nb_transport_fw(*frame, phase, delay);
  if (status == tlm::TLM_ACCEPTED) {
    unanswered_ = frame;
    open_at_ = kNever;
    return;
  }
  open_at_ = instant_of(delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
    phase = tlm::END_RESP;
    socket_->nb_transport_fw(*frame, phase, delay);
  }
}

tlm::tlm_sync_enum Inlet::nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                          sc_core::sc_time& delay) {
  if (unanswered_ && &payload == &*unanswered_) {
    unanswered_ = {};
    open_at_ = instant_of(delay);
    if (!held_.empty()) alarm_.ring_by(open_at_);
  }
  return phase == tlm::BEGIN_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

void Inlet::serve_held() {
  while (!held_.empty() && open_at_ <= std::max(now(), held_.front().arrival)) {
    Held held = held_.pop();
    hand_over(held.frame, std::max(now(), held.arrival));
  }
  for (; !pfc_ && has_backlog(); ++dropped_) {
    monitor_.report(held_.pop().frame->tag().operation, Fate::dropped);
  }

  if (has_backlog() != pausing_ && feeder_ != nullptr) {
    pausing_ = !pausing_;
    if (pausing_) ++pauses_;
    feeder_->request_pause(pausing_, feeder_->pause_trip());
  }
  if (!held_.empty()) alarm_.ring_by(has_backlog() ? open_at_ : held_.front().arrival);
}

}  // namespace pvrdma::sim
