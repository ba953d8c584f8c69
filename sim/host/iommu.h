#pragma once

#include <cstdint>
#include <deque>

#include "model/core/cache.h"
#include "model/core/scope.h"
#include "sim/host/host_params.h"

namespace pvrdma::sim {

/// The time that an IOMMU takes. Its mapping is the identity.
class Iommu {
 public:
  struct Translation {
    Time started = 0;  ///< Later than asked if every walker was busy.
    Time done = 0;
  };

  Iommu(const MemoryParams& params, const Scope& scope);

  Translation translate(std::uint64_t bus_address, Time at);

 private:
  Time miss_time_;
  Cache ready_at_;  ///< By page: when its walk ends.
  std::deque<Resource> walkers_;
  Count hits_;
  Count misses_;
};

}  // namespace pvrdma::sim
