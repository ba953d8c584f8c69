#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <systemc>
#include <tlm>

#include "model/core/random.h"

namespace pvrdma::test {

enum class Manner : std::uint8_t {
  wire,        ///< Passes each call on.
  early,       ///< Takes every request at once, and uses the return path whenever it can.
  late,        ///< Withholds END_REQ and END_RESP, and delays responses.
  reordering,  ///< Lets requests overtake each other, and responses too, as banked memory does.
  blocking,    ///< Passes requests on by b_transport, from several threads.
  locking,     ///< A bus that stays locked for as long as a b_transport lasts.
};

/// Those that an adapter must work with.
inline constexpr std::array kManners{Manner::wire, Manner::early, Manner::late, Manner::reordering,
                                     Manner::blocking};

/// An interconnect that keeps the base protocol in one of its awkward ways, towards both sides.
class Partner : public sc_core::sc_module {
 public:
  using Payload = tlm::tlm_generic_payload;

  tlm_utils::passthrough_target_socket<Partner> in{"in"};
  tlm_utils::simple_initiator_socket<Partner> out{"out"};
  /// What a locking partner holds. Two that share it are one bus.
  sc_core::sc_mutex* lock = nullptr;

  SC_HAS_PROCESS(Partner);
  Partner(const sc_core::sc_module_name& name, Manner manner, std::uint64_t seed);

 private:
  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void blocking(Payload& payload, sc_core::sc_time& delay) { out->b_transport(payload, delay); }
  unsigned debug(Payload& payload) { return out->transport_dbg(payload); }

  tlm::tlm_sync_enum take_early(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void queue_request(Payload& payload, const sc_core::sc_time& delay);
  void send_requests();
  /// Returns whether the response came on the return path.
  bool send_request(Payload& payload, sc_core::sc_time& delay);
  void end_response_later(Payload& payload, const sc_core::sc_time& delay);
  void queue_response(Payload& payload, const sc_core::sc_time& delay);
  void send_responses();
  void serve_blocking();

  sc_core::sc_time jitter();
  void after(const sc_core::sc_time& delay, std::function<void()> action);
  void run_agenda();

  Manner manner_;
  Random random_;
  std::deque<Payload*> requests_;
  std::deque<Payload*> responses_;
  unsigned requests_waiting_ = 0;
  const Payload* open_request_ = nullptr;  ///< On `out`.
  Payload* open_response_ = nullptr;       ///< On `in`.
  std::multimap<sc_core::sc_time, std::function<void()>> agenda_;
  sc_core::sc_event agenda_due_;
  sc_core::sc_event request_queued_;
};

}  // namespace pvrdma::test
