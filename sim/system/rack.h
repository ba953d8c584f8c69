#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/adapter.h"
#include "model/core/scope.h"
#include "sim/fabric/fabric.h"
#include "sim/system/system_params.h"

namespace pvrdma::sim {

/// Supplies what drives each node's adapter: a modelled host, or the bridge to a guest.
class HostBuilder {
 public:
  /// Called for each node in turn. False leaves the node without an adapter.
  virtual bool build_host(const NodeParams& params, const Scope& node) = 0;
  /// Binds all ports of the node's adapter, if it has one, and the node's port of the fabric.
  virtual void bind_host(const Scope& node, Adapter* adapter, Fabric& fabric) = 0;

 protected:
  ~HostBuilder() = default;
};

/// The nodes' adapters and the fabric between them. There can be one in a process.
class Rack {
 public:
  /// Throws InputError if the nodes cannot be joined.
  Rack(const SystemParams& params, std::uint32_t nodes, std::uint64_t seed,
       const SliceFactory& make_slice, Monitor& monitor, HostBuilder& hosts);
  ~Rack();

  /// The node must have one.
  const Adapter& adapter(std::uint32_t node) const { return *adapters_.at(node); }
  Fabric& fabric() { return *fabric_; }
  /// The QPs of every adapter.
  std::string dump() const;

 private:
  std::vector<std::unique_ptr<Adapter>> adapters_;
  std::unique_ptr<Fabric> fabric_;
};

/// The component that a node reports as: "node.N".
std::string node_name(std::uint32_t node);

}  // namespace pvrdma::sim
