#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/adapter_params.h"
#include "model/core/parameters.h"
#include "model/core/setting.h"
#include "sim/fabric/fabric_params.h"
#include "sim/host/host_params.h"
#include "waves/trace_params.h"

namespace pvrdma::sim {

/// What may differ from node to node.
struct NodeParams {
  HostParams host;
  AdapterParams adapter;
  LinkParams link;

  void declare(ParameterTable& table) {
    host.declare(table);
    adapter.declare(table);
    link.declare(table);
  }
  /// `adapter`, told of the slot and the cable that it is plugged into.
  AdapterParams installed_adapter() const {
    AdapterParams installed = adapter;
    installed.pcie_link = {static_cast<std::uint32_t>(host.pcie.gen),
                           static_cast<std::uint32_t>(host.pcie.lanes)};
    installed.port_rate = link.rate;
    installed.dma.ordered_target = true;
    return installed;
  }
};

/// Every parameter of a simulation.
struct SystemParams {
  NodeParams common;
  std::map<std::uint32_t, NodeParams> special;  ///< The nodes that have settings of their own.
  SwitchParams switches;
  waves::TraceParams trace;
  /// Zero stands for twice the time that retries take to run out.
  Time stall_limit = 0;

  /// The defaults, then the settings in order. One for a node, "node.N.KEY", beats one for all,
  /// wherever it stands. Throws InputError.
  static SystemParams from(const std::vector<Setting>& settings, std::uint32_t nodes,
                           std::shared_ptr<const Topology> topology = {});

  /// Declares all but those in `special`.
  void declare(ParameterTable& table);
  const NodeParams& node(std::uint32_t index) const;
  bool moves_payload() const { return common.adapter.qp.moves_payload; }
  /// Throws InputError, which names `user`, unless it does.
  void require_payload(std::string_view user) const;
  std::vector<LinkParams> links(std::uint32_t nodes) const;
  /// Every parameter and its value, then those that differ on a node.
  std::vector<std::pair<std::string, std::string>> echo() const;
};

/// Those for all nodes, then the node's own without their "node.N.". Throws InputError.
std::vector<Setting> settings_of_node(const std::vector<Setting>& settings, std::uint32_t node);

}  // namespace pvrdma::sim
