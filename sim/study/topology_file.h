#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/core/setting.h"
#include "sim/fabric/topology.h"

namespace pvrdma::sim {

struct TopologyFile {
  std::shared_ptr<const Topology> topology;  ///< Its nodes are the file's hosts, in order.
  /// The hosts' cables: the first host's for all, then what differs from that.
  std::vector<Setting> settings;
};

/// Reads the format of HPCC's simulator. Throws InputError with the file, line and cause.
TopologyFile read_topology(const std::string& path);

}  // namespace pvrdma::sim
