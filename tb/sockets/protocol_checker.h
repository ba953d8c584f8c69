#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace pvrdma::test {

/// Passes every call on, and notes each breach of the TLM-2.0 base protocol (IEEE 1666, clauses 11,
/// 14 and 15). It shares no code with the model's ports.
class ProtocolChecker : public sc_core::sc_module {
 public:
  using Payload = tlm::tlm_generic_payload;

  tlm_utils::passthrough_target_socket<ProtocolChecker> in{"in"};
  tlm_utils::simple_initiator_socket<ProtocolChecker> out{"out"};
  std::vector<std::string> breaches;
  std::uint64_t requests = 0;
  std::function<void(Payload&)> on_request;

  explicit ProtocolChecker(const sc_core::sc_module_name& name);

  /// Transactions that have begun and not ended.
  std::size_t unfinished() const { return transactions_.size(); }

 private:
  enum class Path : std::uint8_t { forward, backward };
  struct Transaction {
    tlm::tlm_phase_enum phase = tlm::BEGIN_REQ;
    sc_core::sc_time at;
    tlm::tlm_command command = tlm::TLM_IGNORE_COMMAND;
    const unsigned char* pointer = nullptr;
    std::vector<unsigned char> data;
  };

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum backward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void blocking(Payload& payload, sc_core::sc_time& delay);
  unsigned debug(Payload& payload) { return out->transport_dbg(payload); }

  tlm::tlm_sync_enum call(Path path, Payload& payload, tlm::tlm_phase& phase,
                          sc_core::sc_time& delay);
  void begin(Payload& payload, const sc_core::sc_time& delay);
  void advance(const Payload& payload, const tlm::tlm_phase& phase, Path from,
               const sc_core::sc_time& delay);
  void check_response(const Payload& payload);
  void end(const Payload& payload);
  void require(bool holds, const char* rule);

  std::map<const Payload*, Transaction> transactions_;
  const Payload* open_request_ = nullptr;
  const Payload* open_response_ = nullptr;
  std::map<Path, int> calls_;
};

}  // namespace pvrdma::test
