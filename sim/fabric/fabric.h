#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <systemc>
#include <tlm>
#include <utility>
#include <vector>

#include "model/core/monitor.h"
#include "model/tlm/initiator_port.h"
#include "model/tlm/target_port.h"
#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

class Cable;
struct FlowKey;
class QueueGauge;
class SwitchGraph;

/// One direction of a cable. Its ends are "node.N" or a switch's name.
struct DirectedLink {
  std::string from;
  std::string to;
  const Cable* cable = nullptr;
  QueueGauge* queue = nullptr;  ///< Null if a node sends on it.
};

/// The network between the nodes: one cable back to back, or a cable from each to a graph of
/// switches. It reports as the components "node.N", "switch.port.N" and "switch.NAME.to_NAME".
class Fabric : public sc_core::sc_module {
 public:
  /// Sees each frame that a node sends, before any fault, and returns false to drop it.
  using Tap = std::function<bool(std::size_t node, std::span<const std::uint8_t> frame)>;

  /// There is a node for each of `links`. Throws what check() throws.
  Fabric(const sc_core::sc_module_name& name, const std::vector<LinkParams>& links,
         const SwitchParams& switches, std::uint64_t seed, Monitor& monitor);
  ~Fabric() override;

  /// Throws InputError if the nodes cannot be joined. It needs no SystemC kernel.
  static void check(const std::vector<LinkParams>& links, const SwitchParams& switches);
  /// The address by which the switch knows a node: 02:00:00:00:00:01 for node 0, and upward.
  static std::array<std::uint8_t, 6> mac_of(std::size_t node);

  /// For the node's `ethernet_out`.
  TargetPort::Socket& from_node(std::size_t node);
  /// For the node's `ethernet_in`.
  InitiatorPort::Socket& to_node(std::size_t node);

  /// The components of the ports between switches that a flow's frames leave by.
  std::vector<std::string> trunks_between(std::size_t from, std::size_t to,
                                          const FlowKey& key) const;
  std::vector<DirectedLink> links();
  /// The most switches between two nodes.
  std::uint64_t longest_path() const;

  /// `listener` gets a bit for each priority that the node may not send, whenever that changes.
  void on_pause(std::size_t node, std::function<void(std::uint8_t)> listener);

  void set_tap(Tap tap) { tap_ = std::move(tap); }
  /// Hands a frame to a node now, behind those already on its cable. Only while simulating.
  void inject(std::size_t node, std::span<const std::uint8_t> frame);
  /// The node never sends again, as in a PFC storm.
  void pause_for_good(std::size_t node);

 private:
  struct NodePort;

  Tap tap_;
  std::vector<std::unique_ptr<NodePort>> ports_;
  std::unique_ptr<SwitchGraph> switches_;
};

}  // namespace pvrdma::sim
