#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/host/cpu.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// What the counters and resources on one result's way did between two instants.
class Window {
 public:
  /// The way is through `nodes` and their switch ports, and the components `trunks`. Of the nodes'
  /// cores only `cores` count.
  Window(const Monitor& monitor, const std::vector<std::uint32_t>& nodes,
         std::vector<const Cpu*> cores, std::set<std::string> trunks = {});

  /// Forgets all before now.
  void open();
  /// Does nothing unless it is open.
  void close();

  /// Adds the counters, and the resources' use over `duration`.
  void report(Result& result, Time duration) const;
  /// Adds the PCIe traffic, shared among `operations`.
  void report_pcie(Result& result, std::uint64_t operations) const;

 private:
  struct Reading {
    Counters counters;
    std::map<std::string, Counters> lookups;  ///< By component: the counters of its caches.
    /// By component and name; there may be two cores at one node.
    std::multimap<std::pair<std::string, std::string>, Usage> resources;
  };

  Reading read() const;
  void report_caches(Result& result) const;

  const Monitor& monitor_;
  std::set<std::string> components_;
  std::vector<const Cpu*> cores_;
  bool has_many_nodes_;  ///< Then caches are summed, and only the busiest resources are kept.
  Reading reading_;      ///< As it was when it opened; once closed, the change.
  bool open_ = false;
};

}  // namespace pvrdma::sim
