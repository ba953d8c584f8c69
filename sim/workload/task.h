#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// Traffic that runs from callbacks, a round at a time.
class Task {
 public:
  /// Requests of all rounds so far. One that is partly moved is partly done.
  struct Headway {
    std::uint64_t issued = 0;
    double done = 0;
  };

  virtual ~Task() = default;

  /// Calls `finished` once, when every request of the round has completed, failed or been dropped.
  virtual void begin(const Round& round, std::function<void()> finished) = 0;
  /// What it waits for. Empty while only the passing of time holds it up.
  virtual std::string waits_for() const = 0;
  virtual Headway headway() const = 0;
  /// The components of the ports between switches that its frames cross.
  virtual std::set<std::string> trunks() const { return {}; }
};

}  // namespace pvrdma::sim
