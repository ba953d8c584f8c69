#pragma once

#include <functional>
#include <tlm>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/tlm/transaction.h"

namespace pvrdma {

/// A target socket that keeps the base protocol for its module, which answers each request with one
/// respond(). Blocking and non-blocking requests look alike. One with disabled bytes or a narrow
/// streaming width gets its error response here.
class alignas(kCacheLine) TargetPort final : private tlm::tlm_fw_transport_if<> {
 public:
  /// It may stay unbound, as it does when a user's module stands in for its own.
  using Socket =
      tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
  /// Returns the time of END_REQ, or kNever to withhold it until end_request() or respond().
  using OnRequest = std::function<Time(Payload&, Time at)>;
  /// As transport_dbg.
  using OnDebug = std::function<unsigned(Payload&)>;

  TargetPort(const char* name, OnRequest on_request, OnDebug on_debug = {});

  /// Whether the request that is being handed over came by b_transport.
  bool is_blocking() const { return call_ != nullptr && call_->blocking; }
  /// Not from inside a request to this port.
  void end_request(Payload& payload, Time at);
  /// The payload must have its response status. `at` is not before the end of its request.
  void respond(Payload& payload, Time at) {
    const bool in_its_call = call_ != nullptr && call_->payload == &payload;
    if (in_its_call && (call_->blocking || (open_ == nullptr && responses_.empty()))) {
      call_->answered_at = at;
    } else {
      respond_later(payload, at);
    }
  }
  void respond(Payload& payload, tlm::tlm_response_status status, Time at) {
    payload.set_response_status(status);
    respond(payload, at);
  }

 private:
  struct Call {
    Payload* payload = nullptr;
    bool blocking = false;
    Time answered_at = kNever;
    sc_core::sc_event* answered = nullptr;  ///< Of a blocked caller.
  };
  struct Response {
    Payload* payload = nullptr;
    Time at = 0;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  unsigned transport_dbg(Payload& payload) override { return on_debug_ ? on_debug_(payload) : 0; }

  Time hand_over(Call& call, Time at);
  tlm::tlm_sync_enum call_back(Payload& payload, tlm::tlm_phase phase, Time at);
  void respond_later(Payload& payload, Time at);
  void begin_response(Payload& payload, Time at);
  void end_response();
  void send_responses();

  Call* call_ = nullptr;
  Payload* open_ = nullptr;  ///< It has had BEGIN_RESP, and no END_RESP.
  OnRequest on_request_;
  tlm::tlm_bw_nonblocking_transport_if<>* initiator_ = nullptr;  ///< What the socket is bound to.
  Fifo<Response> responses_;
  bool open_is_managed_ = false;  ///< If not, it may be gone as soon as it has its response.
  Time late_end_ = 0;             ///< Of the latest response that was not ended at once.
  const Payload* withheld_ = nullptr;
  std::vector<Call*> blocked_;
  OnDebug on_debug_;
  Alarm alarm_{[this] { send_responses(); }};

 public:
  Socket socket;  ///< Last, since it is large and a transaction needs none of it.
};

}  // namespace pvrdma
