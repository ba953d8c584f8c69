#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "posix/descriptor.h"
#include "sim/exec/nodes/address.h"

namespace pvrdma::exec {

/// For the first process of a new user, PID, mount and network namespace: gives it a /proc and a
/// /dev of its own, and each node its network, host name, IPC and mounts. It must outlive their
/// use.
class NodeNamespaces {
 public:
  /// Throws an exception that names the facility that is missing.
  NodeNamespaces(std::span<const NodeIdentity> nodes, const std::string& ssh_script);

  /// Moves this process to a node, and to that node's root folder.
  void enter(std::uint32_t node) const { enter(nodes_.at(node)); }
  std::uint64_t network_inode(std::uint32_t node) const;

 private:
  using Handles = std::vector<posix::Descriptor>;

  static Handles current();
  static void enter(const Handles& handles);
  void add_node(const NodeIdentity& identity);
  void connect(std::span<const NodeIdentity> nodes) const;

  Handles hub_;
  std::vector<Handles> nodes_;
};

}  // namespace pvrdma::exec
