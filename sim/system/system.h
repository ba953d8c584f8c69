#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/adapter.h"
#include "model/core/monitor.h"
#include "sim/fabric/fabric.h"
#include "sim/host/host.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

struct SystemConfig {
  std::vector<Setting> settings;
  std::uint32_t nodes = 2;
  std::uint64_t seed = 1;
  SliceFactory make_slice = tlm_slice_factory();
  /// Where everything reports; one of the system's own unless given. It must outlive the system.
  Monitor* monitor = nullptr;
  /// How every host is probed at once, which ends elaboration. Left out, none is.
  std::optional<ProbeOptions> probe = ProbeOptions{};
};

/// Hosts, each with its adapter, on a fabric. There can be one in a process.
class System {
 public:
  /// Throws InputError for a bad setting.
  explicit System(const SystemConfig& config = {});
  ~System();

  std::uint32_t nodes() const { return static_cast<std::uint32_t>(nodes_.size()); }
  Host& host(std::uint32_t node);
  const Adapter& adapter(std::uint32_t node) const;
  Fabric& fabric() { return *fabric_; }
  Monitor& monitor() { return monitor_; }
  const SystemParams& params() const { return params_; }

  /// Zero if the node has no such counter yet.
  Counter counter(std::uint32_t node, std::string_view name) const;
  /// Pulses an adapter's reset. Its driver's objects become inert, and it needs a new probe.
  void reset(std::uint32_t node);
  /// Lets every verbs object go without a command, so that no more simulated time passes.
  void abandon();

 private:
  struct Node;

  SystemParams params_;
  Monitor own_monitor_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::unique_ptr<Fabric> fabric_;
};

/// The component that a node reports as: "node.N".
std::string node_name(std::uint32_t node);

}  // namespace pvrdma::sim
