#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "model/slice/streams.h"

namespace pvrdma {

/// The RTL's arbiter: the search for a request starts after the port that was granted last.
template <std::size_t kPorts>
class RoundRobin {
 public:
  /// `from` has the edge from which each port requests.
  std::optional<std::size_t> grant(const std::array<Cycle, kPorts>& from, Cycle cycle) {
    for (std::size_t i = 0; i < kPorts; ++i) {
      const std::size_t port = (next_ + i) % kPorts;
      if (from[port] > cycle) continue;
      next_ = port + 1;
      return port;
    }
    return std::nullopt;
  }

 private:
  std::size_t next_ = 0;
};

}  // namespace pvrdma
