#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/core/time.h"
#include "sim/fabric/topology.h"
#include "sim/measure/result.h"

namespace pvrdma::sim {

class Testbed;

/// A user's own program as the workload.
struct Program {
  /// Given by the caller, since the supervisor is no part of this library.
  using Runner = void (*)(const Program&, Testbed&, Outcome&, const std::function<void()>& at_end);
  static constexpr std::uint32_t kMostNodes = 256;

  Runner run = nullptr;
  std::vector<std::string> command;
  std::uint32_t nodes = 2;
  std::shared_ptr<const Topology> topology;
  bool pair = false;
  double cpu_scale = 0;  ///< Simulated time for each unit of CPU time.
  bool every_poll = false;
  Time compute_limit = 60 * kSecond;  ///< CPU time between two calls.
  Time timeout = kNever;              ///< Wall time.
  std::vector<std::string> warnings;
  bool has_input = true;
  /// A descriptor that takes all it prints, in place of this process's own two.
  std::optional<int> output;
};

}  // namespace pvrdma::sim
