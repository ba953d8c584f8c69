#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "sim/host/host.h"
#include "sim/system/rack.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

struct SystemConfig {
  std::vector<Setting> settings;
  std::uint32_t nodes = 2;
  std::shared_ptr<const Topology> topology;  ///< If the settings do not describe it.
  std::uint64_t seed = 1;
  SliceFactory make_slice = tlm_slice_factory();
  /// Where everything reports; one of the system's own unless given. It must outlive the system.
  Monitor* monitor = nullptr;
  /// How every host is probed at once, which ends elaboration. Left out, none is.
  std::optional<ProbeOptions> probe = ProbeOptions{};
};

/// Hosts, each with its adapter, on a fabric. There can be one in a process.
class System final : private HostBuilder {
 public:
  /// Throws InputError for a bad setting.
  explicit System(const SystemConfig& config = {});
  ~System();

  std::uint32_t nodes() const { return static_cast<std::uint32_t>(nodes_.size()); }
  Host& host(std::uint32_t node);
  const Adapter& adapter(std::uint32_t node) const { return rack_.adapter(node); }
  Fabric& fabric() { return rack_.fabric(); }
  Monitor& monitor() { return monitor_; }
  const SystemParams& params() const { return params_; }

  /// The QPs of every adapter.
  std::string dump() const { return rack_.dump(); }
  /// Zero if the node has no such counter yet.
  Counter counter(std::uint32_t node, std::string_view name) const;
  /// Pulses an adapter's reset. Its driver's objects become inert, and it needs a new probe.
  void reset(std::uint32_t node);
  /// Lets every verbs object go without a command, so that no more simulated time passes.
  void abandon();

 private:
  struct Node;

  bool build_host(const NodeParams& params, const Scope& node) override;
  void bind_host(const Scope& node, Adapter* adapter, Fabric& fabric) override;

  SystemParams params_;
  std::uint64_t seed_;
  Monitor own_monitor_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<Node>> nodes_;
  Rack rack_;
};

}  // namespace pvrdma::sim
