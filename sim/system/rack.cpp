#include "sim/system/rack.h"

#include <fmt/format.h>

#include "model/core/quantity.h"
#include "sim/system/round_trip.h"

namespace pvrdma::sim {

std::string node_name(std::uint32_t node) { return fmt::format("node.{}", node); }

Rack::Rack(const SystemParams& params, std::uint32_t nodes, std::uint64_t seed,
           const SliceFactory& make_slice, Monitor& monitor, HostBuilder& hosts) {
  const std::vector<LinkParams> links = params.links(nodes);
  Fabric::check(links, params.switches);
  const Time round_trip = base_round_trip(params, nodes);
  adapters_.resize(nodes);
  std::vector<Scope> scopes;
  // Alarms of one instant ring in the order of their construction, so results depend on this one.
  for (std::uint32_t node = 0; node < nodes; ++node) {
    const NodeParams& own = params.node(node);
    const Scope& scope = scopes.emplace_back(monitor, node_name(node), node);
    if (!hosts.build_host(own, scope)) continue;
    AdapterParams adapter = own.installed_adapter();
    if (adapter.qp.cc.base_round_trip == 0) adapter.qp.cc.base_round_trip = round_trip;
    adapters_[node] = std::make_unique<Adapter>(fmt::format("adapter{}", node).c_str(), adapter,
                                                scope, Fabric::mac_of(node), make_slice);
  }
  fabric_ = std::make_unique<Fabric>("fabric", links, params.switches, seed, monitor);
  for (const Scope& scope : scopes) {
    Adapter* adapter = adapters_[scope.node()].get();
    hosts.bind_host(scope, adapter, *fabric_);
    if (adapter == nullptr) continue;
    fabric_->on_pause(scope.node(), [adapter](std::uint8_t priorities) {
      adapter->set_paused_priorities(priorities);
    });
  }
}

// SystemC looks for a dying port from the end of its list, so any other order takes quadratic time.
Rack::~Rack() {
  fabric_.reset();
  while (!adapters_.empty()) adapters_.pop_back();
}

std::string Rack::dump() const {
  std::string text;
  for (std::uint32_t node = 0; node < adapters_.size(); ++node) {
    if (!adapters_[node]) continue;
    text += fmt::format("{}:\n{}\n", node_name(node), trimmed(adapters_[node]->dump()));
  }
  return text;
}

}  // namespace pvrdma::sim
