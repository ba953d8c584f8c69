#pragma once

#include <functional>
#include <tlm>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/tlm/transaction.h"

namespace pvrdma {

/// An initiator socket that keeps the base protocol for its module, whatever path the target takes.
/// A request waits here until the one before it has ended, and a response is ended at once.
class alignas(kCacheLine) InitiatorPort final : private tlm::tlm_bw_transport_if<> {
 public:
  /// It may stay unbound, as it does when a user's module stands in for its own.
  using Socket = tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1,
                                           sc_core::SC_ZERO_OR_MORE_BOUND>;
  /// It may run inside send(), and before the time that it is told.
  using OnResponse = std::function<void(Payload&, Time at)>;

  /// `on_ready` is called when a send() has left the port not ready, and it is ready again.
  explicit InitiatorPort(const char* name, OnResponse on_response = {},
                         std::function<void()> on_ready = {});

  /// The payload needs a memory manager. The port holds it until its response.
  void send(Payload& payload, Time at) {
    payload.acquire();
    if (is_ready() && !in_backward_call_) [[likely]] {
      begin(payload, at);
    } else {
      defer(payload, at);
    }
  }
  /// Whether every request has had its END_REQ.
  bool is_ready() const { return open_ == nullptr && deferred_.empty(); }
  /// The time of the latest END_REQ.
  Time request_ended() const { return request_ended_; }

 private:
  struct Request {
    Payload* payload = nullptr;
    Time at = 0;
  };

  void begin(Payload& payload, Time at) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = delay_until(at);
    open_ = &payload;
    if (target_ == nullptr) [[unlikely]]
      target_ = socket.operator->();
    const tlm::tlm_sync_enum reply = target_->nb_transport_fw(payload, phase, delay);
    if (reply == tlm::TLM_ACCEPTED) return;
    end_request(instant_of(delay));
    if (reply == tlm::TLM_UPDATED) {
      if (phase == tlm::END_REQ) return;
      phase = tlm::END_RESP;
      target_->nb_transport_fw(payload, phase, delay);
    }
    finish(payload, request_ended_);
  }
  void end_request(Time at) {
    open_ = nullptr;
    request_ended_ = at;
    if (!deferred_.empty()) alarm_.ring_by(now());
  }
  void finish(Payload& payload, Time at) {
    if (on_response_) on_response_(payload, at);
    payload.release();
  }
  void defer(Payload& payload, Time at);
  void send_deferred();
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  tlm::tlm_fw_nonblocking_transport_if<>* target_ = nullptr;  ///< What the socket is bound to.
  const Payload* open_ = nullptr;
  Time request_ended_ = 0;
  bool in_backward_call_ = false;  ///< TLM forbids a forward call from inside one.
  Fifo<Request> deferred_;
  OnResponse on_response_;
  std::function<void()> on_ready_;
  Alarm alarm_{[this] { send_deferred(); }};

 public:
  Socket socket;  ///< Last, since it is large and a transaction needs none of it.
};

}  // namespace pvrdma
