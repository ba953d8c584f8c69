#include "tb/sockets/protocol_checker.h"

#include <algorithm>

namespace pvrdma::test {

ProtocolChecker::ProtocolChecker(const sc_core::sc_module_name& name) : sc_module(name) {
  in.register_nb_transport_fw(this, &ProtocolChecker::forward);
  in.register_b_transport(this, &ProtocolChecker::blocking);
  in.register_transport_dbg(this, &ProtocolChecker::debug);
  out.register_nb_transport_bw(this, &ProtocolChecker::backward);
}

void ProtocolChecker::require(bool holds, const char* rule) {
  if (!holds)
    breaches.push_back(std::string(name()) + " at " + sc_core::sc_time_stamp().to_string() + ": " +
                       rule);
}

tlm::tlm_sync_enum ProtocolChecker::forward(Payload& payload, tlm::tlm_phase& phase,
                                            sc_core::sc_time& delay) {
  require(calls_[Path::backward] == 0, "forward call inside a backward call");
  if (phase == tlm::BEGIN_REQ) {
    require(open_request_ == nullptr, "request exclusion");
    require(payload.has_mm() && payload.get_ref_count() > 0, "no memory manager holds the payload");
    open_request_ = &payload;
    begin(payload, delay);
  } else {
    advance(payload, phase, Path::forward, delay);
  }
  return call(Path::forward, payload, phase, delay);
}

tlm::tlm_sync_enum ProtocolChecker::backward(Payload& payload, tlm::tlm_phase& phase,
                                             sc_core::sc_time& delay) {
  require(calls_[Path::forward] == 0, "backward call inside a forward call");
  advance(payload, phase, Path::backward, delay);
  return call(Path::backward, payload, phase, delay);
}

tlm::tlm_sync_enum ProtocolChecker::call(Path path, Payload& payload, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay) {
  const tlm::tlm_phase sent = phase;
  const sc_core::sc_time annotated = delay;
  const sc_dt::uint64 delta = sc_core::sc_delta_count();
  ++calls_[path];
  const tlm::tlm_sync_enum reply = path == Path::forward
                                       ? out->nb_transport_fw(payload, phase, delay)
                                       : in->nb_transport_bw(payload, phase, delay);
  --calls_[path];
  require(sc_core::sc_delta_count() == delta, "nb_transport waited");
  require(delay >= annotated, "timing annotation went back");
  if (reply == tlm::TLM_ACCEPTED) {
    require(phase == sent && delay == annotated, "TLM_ACCEPTED with a changed phase or delay");
  } else if (reply == tlm::TLM_UPDATED) {
    advance(payload, phase, path == Path::forward ? Path::backward : Path::forward, delay);
  } else if (sent == tlm::BEGIN_REQ) {
    // Early completion implies BEGIN_RESP.
    advance(payload, tlm::BEGIN_RESP, Path::backward, delay);
    end(payload);
  } else if (sent != tlm::END_RESP) {
    require(sent == tlm::BEGIN_RESP, "completed without a response");
    end(payload);
  }
  return reply;
}

void ProtocolChecker::blocking(Payload& payload, sc_core::sc_time& delay) {
  const sc_core::sc_time begins = sc_core::sc_time_stamp() + delay;
  begin(payload, delay);
  out->b_transport(payload, delay);
  require(sc_core::sc_time_stamp() + delay >= begins, "timing annotation went back");
  check_response(payload);
  end(payload);
}

void ProtocolChecker::begin(Payload& payload, const sc_core::sc_time& delay) {
  ++requests;
  require(!transactions_.contains(&payload), "payload reused before its transaction ended");
  require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE,
          "request with a response status");
  require(payload.get_data_ptr() != nullptr && payload.get_data_length() > 0,
          "request without data");
  require(payload.get_streaming_width() > 0, "streaming width of zero");
  require(!payload.is_dmi_allowed(), "request with DMI allowed");
  const unsigned char* data = payload.get_data_ptr();
  transactions_[&payload] = {tlm::BEGIN_REQ,
                             sc_core::sc_time_stamp() + delay,
                             payload.get_command(),
                             data,
                             {data, data == nullptr ? data : data + payload.get_data_length()}};
  if (on_request) on_request(payload);
}

void ProtocolChecker::advance(const Payload& payload, const tlm::tlm_phase& phase, Path from,
                              const sc_core::sc_time& delay) {
  const auto found = transactions_.find(&payload);
  if (found == transactions_.end()) return require(false, "phase of no transaction");
  Transaction& transaction = found->second;
  const bool lawful =
      from == Path::forward
          ? phase == tlm::END_RESP && transaction.phase == tlm::BEGIN_RESP
          : (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP) && transaction.phase < phase;
  if (!lawful) return require(false, "phase out of order");
  require(sc_core::sc_time_stamp() + delay >= transaction.at, "phase earlier than the one before");
  transaction.phase = static_cast<tlm::tlm_phase_enum>(static_cast<unsigned>(phase));
  transaction.at = sc_core::sc_time_stamp() + delay;
  if (open_request_ == &payload) open_request_ = nullptr;
  if (phase == tlm::END_RESP) end(payload);
  if (phase != tlm::BEGIN_RESP) return;
  require(open_response_ == nullptr, "response exclusion");
  if (open_response_ == nullptr) open_response_ = &payload;
  check_response(payload);
}

void ProtocolChecker::check_response(const Payload& payload) {
  const Transaction& request = transactions_[&payload];
  require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE,
          "response without a status");
  const bool same = payload.get_command() == request.command &&
                    payload.get_data_ptr() == request.pointer &&
                    payload.get_data_length() == request.data.size();
  require(same, "command, data pointer or length changed");
  if (same && payload.is_write())
    require(std::equal(request.data.begin(), request.data.end(), request.pointer),
            "data of a write changed");
}

void ProtocolChecker::end(const Payload& payload) {
  transactions_.erase(&payload);
  if (open_request_ == &payload) open_request_ = nullptr;
  if (open_response_ == &payload) open_response_ = nullptr;
}

}  // namespace pvrdma::test
