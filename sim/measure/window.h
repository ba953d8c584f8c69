#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/core/monitor.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

/// The resource name of the cores that run a flow. Its own result shows them as "cpu".
inline std::string core_name(const std::string& flow) { return "cpu." + flow; }

/// What counters and resources did between two instants.
class Window {
 public:
  explicit Window(const Monitor& monitor) : monitor_(monitor) { open(); }

  /// Forgets all before now.
  void open() { components_ = monitor_.components(); }
  void close();

  /// Adds the counters of all nodes, and the resources on the result's own way over `duration`.
  void report(Result& result, Time duration) const;
  /// Adds the PCIe traffic of the result's nodes, shared among `operations`.
  void report_pcie(Result& result, std::uint64_t operations) const;

 private:
  std::vector<const std::pair<const std::string, Component>*> on_the_way(
      const Result& result) const;

  const Monitor& monitor_;
  std::map<std::string, Component> components_;  ///< As they were; once closed, the change.
  Counters node_totals_;
};

}  // namespace pvrdma::sim
