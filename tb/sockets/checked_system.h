#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tb/device/rig.h"
#include "tb/sockets/checked_link.h"
#include "tb/sockets/drawing.h"

namespace pvrdma::test {

/// Two hosts back to back, with a checked link on every socket of both adapters, inner and outer.
class CheckedSystem : private Observer {
 public:
  struct Options {
    /// By the link's name, such as "dma" or "dma_engine.translate".
    std::function<Manner(const std::string& link)> manner = [](const std::string&) {
      return Manner::wire;
    };
    Settings settings;
    bool ordered_dma = false;
    std::uint64_t seed = 1;
  };
  struct Node {
    std::optional<sim::Host> host;
    std::map<std::string, std::unique_ptr<CheckedLink>> links;
    sc_core::sc_mutex bus;
    sc_core::sc_signal<bool> reset;
    std::optional<Adapter> adapter;
  };

  explicit CheckedSystem(const Options& options)
      : params_(sim::SystemParams::from(options.settings, 2)) {
    monitor.subscribe(*this, 0);
    fabric_.emplace("fabric", std::vector(2, params_.node(0).link), params_.switches, 1, monitor);
    for (std::uint32_t index = 0; index < nodes.size(); ++index) build(index, options);
  }
  ~CheckedSystem() override { monitor.unsubscribe(*this); }

  void probe() {
    for (Node& node : nodes) node.host->probe({.gsi = false});
  }
  sim::Host& host(std::uint32_t node) { return *nodes.at(node).host; }
  CheckedLink& link(std::uint32_t node, const std::string& name) {
    return *nodes.at(node).links.at(name);
  }
  Counter counter(std::uint32_t node, std::string_view name) const {
    return monitor.counter(sim::node_name(node), name);
  }

  Monitor monitor;
  std::vector<std::string> diagnostics;
  std::array<Node, 2> nodes;

 private:
  void build(std::uint32_t index, const Options& options) {
    Node& node = nodes.at(index);
    const Scope scope(monitor, sim::node_name(index), index);
    const std::string suffix = std::to_string(index);
    std::map<std::string, sc_core::sc_module*> inner;
    for (const Binding& binding : drawn_bindings()) {
      std::string name = binding.name() + suffix;
      std::ranges::replace(name, '.', '_');
      auto& link = node.links[binding.name()];
      link =
          std::make_unique<CheckedLink>(name.c_str(), options.manner(binding.name()), options.seed);
      link->partner.lock = &node.bus;
      if (binding.is_inner()) inner[binding.name()] = link.get();
    }
    AdapterParams params = params_.node(index).installed_adapter();
    params.dma.ordered_target = options.ordered_dma;
    const abi::Mac mac = sim::Fabric::mac_of(index);
    sim::Machine& machine =
        node.host.emplace(("host" + suffix).c_str(), params_.node(index).host, scope, mac)
            .machine();
    Adapter& adapter = node.adapter.emplace(("adapter" + suffix).c_str(), params, scope, mac,
                                            tlm_slice_factory(), inner);
    link(index, "config").join(machine.port.config.socket, adapter.config);
    link(index, "mmio").join(machine.port.mmio.socket, adapter.mmio);
    link(index, "dma").join(adapter.dma, machine.dma.socket());
    link(index, "ethernet_out").join(adapter.ethernet_out, fabric_->from_node(index));
    link(index, "ethernet_in").join(fabric_->to_node(index), adapter.ethernet_in);
    adapter.intx.bind(machine.intx);
    adapter.reset.bind(node.reset);
  }
  void on_diagnostic(const Diagnostic& diagnostic) override {
    diagnostics.push_back(diagnostic.name + ": " + diagnostic.message);
  }

  sim::SystemParams params_;
  std::optional<sim::Fabric> fabric_;
};

/// Two connected ends, `a` on node 0 and `b` on node 1.
struct Ends {
  explicit Ends(CheckedSystem& system) : a(system.host(0), kOptions), b(system.host(1), kOptions) {
    sim::connect(a.qp, b.qp, {});
  }
  static constexpr EndOptions kOptions{.buffer_size = 1 << 18};

  End a;
  End b;
};

}  // namespace pvrdma::test
