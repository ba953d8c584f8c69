#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/core/reports.h"
#include "model/core/setting.h"
#include "model/core/time.h"
#include "model/slice/slice_factory.h"
#include "sim/host/stepping.h"

// SystemC's main() looks for it by its C name, even in a program that does not include <systemc>.
// NOLINTNEXTLINE(readability-redundant-declaration)
extern "C" int sc_main(int argc, char* argv[]);

namespace pvrdma::verbs {

using sim::run_for;
using sim::run_until;

struct ClusterConfig {
  std::vector<Setting> settings;  ///< Changes to the declared defaults, "node.N.KEY" included.
  std::uint32_t nodes = 2;
  std::uint64_t seed = 1;
  SliceFactory slice = tlm_slice_factory();
};

/// Hosts on a fabric, each with an adapter and a loaded driver. They report as "node.N".
class Cluster {
 public:
  /// There can be one in a process. It ends elaboration, so construct your own modules first.
  /// Throws std::runtime_error for a bad setting.
  explicit Cluster(Reports& reports, const ClusterConfig& config = {});
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

 private:
  friend class Process;
  friend class Profiler;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pvrdma::verbs
