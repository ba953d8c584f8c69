#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "sim/fabric/downlink.h"
#include "sim/fabric/fabric.h"
#include "sim/fabric/frame_headers.h"
#include "sim/fabric/switch.h"
#include "sim/fabric/topology.h"
#include "sim/fabric/uplink.h"

namespace pvrdma::sim {

/// The switches of a topology, joined and routed. A cycle of pauses fails the run as "deadlock".
class SwitchGraph {
 public:
  SwitchGraph(std::size_t nodes, SwitchParams params, std::uint64_t seed, Monitor& monitor);

  /// Throws InputError if the switches cannot be built for these nodes.
  static void check(const std::vector<LinkParams>& links, const SwitchParams& params);

  /// For each node in turn, which so gets the address that Fabric::mac_of gives its number.
  void attach(Uplink& uplink, Downlink& downlink);

  /// The components of the ports between switches that a flow's frames leave by.
  std::vector<std::string> trunks_between(std::size_t from, std::size_t to,
                                          const FlowKey& key) const;
  /// Those that the switches send on: toward each node in turn, then the trunks.
  std::vector<DirectedLink> links() const;
  /// The most switches between two nodes.
  std::uint64_t longest_path() const;

 private:
  Switch::Port& add_port(std::uint32_t at, const Scope& scope, const LinkParams& link,
                         bool to_node);
  void add_trunks();
  Switch::Port* route(std::uint32_t at, Frame& frame) const;
  /// The number of a port between switches, as ShortestPaths counts them.
  std::uint32_t next_hop(std::uint32_t at, std::size_t node, const FlowKey& key) const;
  void look_for_deadlock();

  SwitchParams params_;
  std::uint64_t seed_;
  Monitor& monitor_;
  Topology topology_;
  ShortestPaths paths_;
  std::vector<std::unique_ptr<Switch>> switches_;
  std::vector<Switch::Port*> node_ports_;
  std::vector<Switch::Port*> trunk_ports_;
  std::uint32_t ports_ = 0;
  Time next_look_ = 0;
  Alarm watchdog_{[this] { look_for_deadlock(); }};
};

}  // namespace pvrdma::sim
