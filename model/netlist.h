#pragma once

#include <map>
#include <set>
#include <string>
#include <systemc>
#include <tlm>

#include "model/sockets.h"

namespace pvrdma {

/// Binds the sockets of the adapter's modules, with a user's modules where AdapterConfig::modules
/// puts them. What does not fit throws std::runtime_error.
class Netlist {
 public:
  using Initiator = tlm::tlm_base_initiator_socket_b<>;
  using Target = tlm::tlm_base_target_socket_b<>;
  using Modules = std::map<std::string, sc_core::sc_module*>;

  explicit Netlist(const Modules& own_modules) : own_modules_(own_modules) {}

  void connect(Initiator& from, Target& to);
  /// These two join a socket of the adapter to one of a module.
  void connect(tlm::tlm_target_socket<>& outer, Target& inner);
  void connect(Initiator& inner, tlm::tlm_initiator_socket<>& outer);
  /// To the module, or to its stand-in if that listens.
  void connect(tlm::tlm_analysis_port<PciSettings>& settings, sc_core::sc_module& module) const;

  bool is_replaced(const sc_core::sc_object& module) const {
    return own_modules_.contains(module.basename());
  }
  /// After the last connection: every place that the user named must have been met.
  void check_places() const;

 private:
  template <typename Socket>
  Socket& socket_in_use(Socket& built_in);

  const Modules& own_modules_;
  std::set<std::string> places_;
};

}  // namespace pvrdma
