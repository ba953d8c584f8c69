#include "sim/system/system.h"

#include <fmt/format.h>

namespace pvrdma::sim {

struct System::Node {
  Node(const HostParams& params, const Scope& scope)
      : host(fmt::format("host{}", scope.node()).c_str(), params, scope,
             Fabric::mac_of(scope.node())),
        reset(fmt::format("reset{}", scope.node()).c_str()) {}

  Host host;
  sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> reset;
};

System::System(const SystemConfig& config)
    : params_(SystemParams::from(config.settings, config.nodes, config.topology)),
      seed_(config.seed),
      monitor_(config.monitor != nullptr ? *config.monitor : own_monitor_),
      rack_(params_, config.nodes, config.seed, config.make_slice, monitor_, *this) {
  if (!config.probe) return;
  for (const auto& node : nodes_) node->host.probe(*config.probe);
}

System::~System() = default;

bool System::build_host(const NodeParams& params, const Scope& node) {
  HostParams host = params.host;
  host.seed = seed_;
  nodes_.push_back(std::make_unique<Node>(host, node));
  return true;
}

void System::bind_host(const Scope& node, Adapter* adapter, Fabric& fabric) {
  Machine& machine = host(node.node()).machine();
  machine.port.config.socket.bind(adapter->config);
  machine.port.mmio.socket.bind(adapter->mmio);
  adapter->dma.bind(machine.dma.socket());
  adapter->intx.bind(machine.intx);
  adapter->reset.bind(nodes_[node.node()]->reset);
  adapter->ethernet_out.bind(fabric.from_node(node.node()));
  fabric.to_node(node.node()).bind(adapter->ethernet_in);
}

Host& System::host(std::uint32_t node) { return nodes_.at(node)->host; }

Counter System::counter(std::uint32_t node, std::string_view name) const {
  return monitor_.counter(node_name(node), name);
}

void System::reset(std::uint32_t node) {
  Node& target = *nodes_.at(node);
  target.host.driver().abandon();
  for (const bool level : {true, false}) {
    target.reset.write(level);
    run_for(kNanosecond);
  }
}

void System::abandon() {
  for (const auto& node : nodes_) node->host.driver().abandon();
}

}  // namespace pvrdma::sim
