#include "model/tlm/target_port.h"

#include <algorithm>
#include <span>
#include <utility>

namespace pvrdma {
namespace {

/// Incomplete if the payload is plain. A streaming width that was never set counts as the length.
tlm::tlm_response_status check_attributes(const Payload& payload) {
  if (payload.get_byte_enable_ptr() != nullptr) {
    const std::span enables(payload.get_byte_enable_ptr(), payload.get_byte_enable_length());
    const auto is_enabled = [](unsigned char byte) { return byte == TLM_BYTE_ENABLED; };
    if (enables.empty() || !std::ranges::all_of(enables, is_enabled))
      return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  }
  const unsigned width = payload.get_streaming_width();
  return width != 0 && width < payload.get_data_length() ? tlm::TLM_BURST_ERROR_RESPONSE
                                                         : tlm::TLM_INCOMPLETE_RESPONSE;
}

void wake(sc_core::sc_event& blocked_caller) {
  Alarm::run_ahead_until(0);
  blocked_caller.notify(delay_until(now()));
}

/// Manages a blocking caller's payload for one call, so that a module can pass it on.
class CallManager : public tlm::tlm_mm_interface {
 public:
  explicit CallManager(Payload& payload) : payload_(payload.has_mm() ? nullptr : &payload) {
    if (payload_ == nullptr) return;
    payload.set_mm(this);
    payload.acquire();
  }

  /// Waits until nobody else holds the payload.
  void give_back() {
    if (payload_ == nullptr) return;
    payload_->release();
    if (payload_->get_ref_count() == 0) return;
    sc_core::sc_event freed;
    freed_ = &freed;
    sc_core::wait(freed);
  }

  void free(Payload* payload) override {
    payload->reset();
    payload->set_mm(nullptr);
    if (freed_ != nullptr) wake(*freed_);
  }

 private:
  Payload* payload_;
  sc_core::sc_event* freed_ = nullptr;
};

}  // namespace

TargetPort::TargetPort(const char* name, OnRequest on_request, OnDebug on_debug)
    : on_request_(std::move(on_request)), on_debug_(std::move(on_debug)), socket(name) {
  socket.bind(*this);
}

inline Time TargetPort::hand_over(Call& call, Time at) {
  Call* const outer = std::exchange(call_, &call);
  const tlm::tlm_response_status refusal = check_attributes(*call.payload);
  if (refusal == tlm::TLM_INCOMPLETE_RESPONSE) [[likely]] {
    at = on_request_(*call.payload, at);
  } else {
    respond(*call.payload, refusal, at);
  }
  call_ = outer;
  return at;
}

tlm::tlm_sync_enum TargetPort::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                               sc_core::sc_time& delay) {
  if (phase != tlm::BEGIN_REQ) [[unlikely]] {
    if (phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
    if (&payload == open_) {
      late_end_ = instant_of(delay);
      end_response();
      if (!responses_.empty()) alarm_.ring_by(now());
    }
    return tlm::TLM_COMPLETED;
  }
  Call call{&payload};
  const Time ends_at = hand_over(call, instant_of(delay));
  if (call.answered_at != kNever) {
    delay = delay_until(call.answered_at);
    return tlm::TLM_COMPLETED;
  }
  if (payload.has_mm()) payload.acquire();
  if (ends_at == kNever) {
    withheld_ = &payload;
    return tlm::TLM_ACCEPTED;
  }
  phase = tlm::END_REQ;
  delay = delay_until(ends_at);
  return tlm::TLM_UPDATED;
}

void TargetPort::b_transport(Payload& payload, sc_core::sc_time& delay) {
  CallManager manager(payload);
  Call call{&payload, true};
  hand_over(call, instant_of(delay));
  if (call.answered_at == kNever) {
    sc_core::sc_event answered;
    call.answered = &answered;
    blocked_.push_back(&call);
    sc_core::wait(answered);
  }
  manager.give_back();
  delay = delay_until(call.answered_at);
}

inline tlm::tlm_sync_enum TargetPort::call_back(Payload& payload, tlm::tlm_phase phase, Time at) {
  if (initiator_ == nullptr) [[unlikely]]
    initiator_ = socket.operator->();
  sc_core::sc_time delay = delay_until(at);
  return initiator_->nb_transport_bw(payload, phase, delay);
}

void TargetPort::end_request(Payload& payload, Time at) {
  if (&payload != withheld_) return;
  withheld_ = nullptr;
  call_back(payload, tlm::END_REQ, at);
}

void TargetPort::respond_later(Payload& payload, Time at) {
  if (const auto found = std::ranges::find(blocked_, &payload, &Call::payload);
      found != blocked_.end()) [[unlikely]] {
    (*found)->answered_at = at;
    wake(*(*found)->answered);
    blocked_.erase(found);
    return;
  }
  // TLM forbids a backward call from inside a forward one.
  if (call_ == nullptr && open_ == nullptr && responses_.empty()) [[likely]] {
    begin_response(payload, at);
  } else {
    responses_.push({&payload, at});
  }
  if (open_ == nullptr && !responses_.empty()) alarm_.ring_by(now());
}

void TargetPort::begin_response(Payload& payload, Time at) {
  if (&payload == withheld_) withheld_ = nullptr;
  open_ = &payload;
  open_is_managed_ = payload.has_mm();
  const bool ended =
      call_back(payload, tlm::BEGIN_RESP, std::max(at, late_end_)) != tlm::TLM_ACCEPTED;
  if (ended && &payload == open_) end_response();
}

void TargetPort::end_response() {
  Payload* payload = std::exchange(open_, nullptr);
  if (open_is_managed_) payload->release();
}

void TargetPort::send_responses() {
  while (open_ == nullptr && !responses_.empty()) {
    const Response response = responses_.pop();
    begin_response(*response.payload, std::max(response.at, now()));
  }
}

}  // namespace pvrdma
