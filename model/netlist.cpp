#include "model/netlist.h"

#include <fmt/core.h>

#include <type_traits>
#include <vector>

#include "model/core/input_error.h"

namespace pvrdma {
namespace {

/// The module's one socket of a kind; of that name, unless the name is empty.
template <typename Socket>
Socket& find_socket(const sc_core::sc_module& module, const std::string& name,
                    const std::string& place) {
  std::vector<Socket*> found;
  for (sc_core::sc_object* child : module.get_child_objects()) {
    auto* socket = dynamic_cast<Socket*>(child);
    if (socket != nullptr && (name.empty() || name == child->basename())) found.push_back(socket);
  }
  if (found.size() == 1) return *found.front();
  throw InputError(fmt::format("to stand at '{}', module '{}' needs one 32-bit {} socket{}", place,
                               module.name(),
                               std::is_same_v<Socket, Netlist::Target> ? "target" : "initiator",
                               name.empty() ? "" : " named '" + name + "'"));
}

template <typename Socket>
sc_core::sc_object& object_of(Socket& socket) {
  return dynamic_cast<sc_core::sc_object&>(socket);
}

void bind_sockets(Netlist::Initiator& from, Netlist::Target& to) {
  from.get_base_port().bind(to.get_base_interface());
  to.get_base_port().bind(from.get_base_interface());
}

}  // namespace

template <typename Socket>
Socket& Netlist::socket_in_use(Socket& built_in) {
  const sc_core::sc_object& socket = object_of(built_in);
  const std::string module = socket.get_parent_object()->basename();
  places_.insert(module);
  const auto own = own_modules_.find(module);
  return own == own_modules_.end() ? built_in
                                   : find_socket<Socket>(*own->second, socket.basename(), module);
}

void Netlist::connect(Initiator& from, Target& to) {
  const sc_core::sc_object& socket = object_of(from);
  const std::string link =
      fmt::format("{}.{}", socket.get_parent_object()->basename(), socket.basename());
  places_.insert(link);
  const auto own = own_modules_.find(link);
  if (own == own_modules_.end()) return bind_sockets(socket_in_use(from), socket_in_use(to));
  bind_sockets(socket_in_use(from), find_socket<Target>(*own->second, "", link));
  bind_sockets(find_socket<Initiator>(*own->second, "", link), socket_in_use(to));
}

void Netlist::connect(tlm::tlm_target_socket<>& outer, Target& inner) {
  outer.bind(socket_in_use(inner));
}

void Netlist::connect(Initiator& inner, tlm::tlm_initiator_socket<>& outer) {
  Initiator& in_use = socket_in_use(inner);
  in_use.get_base_port().bind(outer.get_base_port());
  outer.get_base_export().bind(in_use.get_base_export());
}

void Netlist::connect(tlm::tlm_analysis_port<PciSettings>& settings,
                      sc_core::sc_module& module) const {
  sc_core::sc_module* in_use = is_replaced(module) ? own_modules_.at(module.basename()) : &module;
  if (auto* listener = dynamic_cast<PciSettingsListener*>(in_use)) settings.bind(*listener);
}

void Netlist::check_places() const {
  for (const auto& [place, module] : own_modules_) {
    if (!places_.contains(place))
      throw unknown_name("module or link of the adapter", place, {places_.begin(), places_.end()});
  }
}

}  // namespace pvrdma
