#include "sim/system/system.h"

#include <fmt/format.h>

namespace pvrdma::sim {

struct System::Node {
  Node(const NodeParams& params, const Scope& scope, const SliceFactory& make_slice)
      : host(fmt::format("host{}", scope.node()).c_str(), params.host, scope,
             Fabric::mac_of(scope.node())),
        adapter(fmt::format("adapter{}", scope.node()).c_str(), params.installed_adapter(), scope,
                Fabric::mac_of(scope.node()), make_slice),
        reset(fmt::format("reset{}", scope.node()).c_str()) {
    Machine& machine = host.machine();
    machine.port.config.bind(adapter.config);
    machine.port.mmio.bind(adapter.mmio);
    adapter.dma.bind(machine.dma.socket);
    adapter.intx.bind(machine.intx);
    adapter.reset.bind(reset);
  }

  Host host;
  Adapter adapter;
  sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> reset;
};

std::string node_name(std::uint32_t node) { return fmt::format("node.{}", node); }

System::System(const SystemConfig& config)
    : params_(SystemParams::from(config.settings, config.nodes)),
      monitor_(config.monitor != nullptr ? *config.monitor : own_monitor_) {
  Fabric::check(config.nodes, params_.switches);
  std::vector<LinkParams> links;
  for (std::uint32_t node = 0; node < config.nodes; ++node) {
    const NodeParams& params = params_.node(node);
    nodes_.push_back(
        std::make_unique<Node>(params, Scope(monitor_, node_name(node), node), config.make_slice));
    links.push_back(params.link);
  }
  fabric_ = std::make_unique<Fabric>("fabric", links, params_.switches, config.seed, monitor_);
  for (std::uint32_t node = 0; node < config.nodes; ++node) {
    Adapter& adapter = nodes_[node]->adapter;
    adapter.ethernet_out.bind(fabric_->from_node(node));
    fabric_->to_node(node).bind(adapter.ethernet_in);
  }
  if (!config.probe) return;
  for (const auto& node : nodes_) node->host.probe(*config.probe);
}

System::~System() = default;

Host& System::host(std::uint32_t node) { return nodes_.at(node)->host; }

const Adapter& System::adapter(std::uint32_t node) const { return nodes_.at(node)->adapter; }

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
