#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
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
  /// What some accounts held when it opened.
  template <typename Value>
  using Balances = std::vector<std::pair<const Account<Value>*, Value>>;
  struct Opening {
    Balances<Counter> counters;
    Balances<Usage> resources;
    std::vector<Usage> cores;
  };
  struct Change {
    Counters counters;
    std::map<std::string, Counters> lookups;  ///< By component: the counters of its caches.
    /// By component and name; there may be two cores at one node.
    std::multimap<std::pair<std::string, std::string>, Usage> resources;
  };

  void report_caches(Result& result) const;

  std::map<std::string, const Accounts*> components_;
  std::vector<const Cpu*> cores_;
  bool has_many_nodes_;  ///< Then caches are summed, and only the busiest resources are kept.
  std::optional<Opening> opening_;  ///< While it is open.
  Change change_;
};

}  // namespace pvrdma::sim
