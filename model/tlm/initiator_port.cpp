#include "model/tlm/initiator_port.h"

#include <algorithm>
#include <utility>

namespace pvrdma {

InitiatorPort::InitiatorPort(const char* name, OnResponse on_response,
                             std::function<void()> on_ready)
    : on_response_(std::move(on_response)), on_ready_(std::move(on_ready)), socket(name) {
  socket.bind(*this);
}

void InitiatorPort::defer(Payload& payload, Time at) {
  deferred_.push({&payload, at});
  if (open_ == nullptr) alarm_.ring_by(now());
}

void InitiatorPort::send_deferred() {
  while (open_ == nullptr && !deferred_.empty()) {
    const Request request = deferred_.pop();
    begin(*request.payload, std::max({request.at, request_ended_, now()}));
  }
  if (is_ready() && on_ready_) on_ready_();
}

tlm::tlm_sync_enum InitiatorPort::nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                                  sc_core::sc_time& delay) {
  const bool is_response = phase == tlm::BEGIN_RESP;
  if (!is_response && phase != tlm::END_REQ) return tlm::TLM_ACCEPTED;
  const Time at = instant_of(delay);
  const bool was_in_call = std::exchange(in_backward_call_, true);
  // A response also ends its request.
  const bool ends_request = &payload == open_;
  if (ends_request) end_request(at);
  if (is_response) finish(payload, at);
  if (ends_request && is_ready() && on_ready_) on_ready_();
  in_backward_call_ = was_in_call;
  return is_response ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

}  // namespace pvrdma
