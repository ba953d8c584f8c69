#pragma once

#include <cstdint>
#include <list>
#include <unordered_map>
#include <vector>

#include "model/core/monitor.h"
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
  struct Entry {
    std::uint64_t page = 0;
    Time ready = 0;
  };

  std::size_t capacity_;
  Time miss_time_;
  std::list<Entry> by_age_;  ///< The most recently used first.
  std::unordered_map<std::uint64_t, std::list<Entry>::iterator> by_page_;
  std::vector<Resource> walkers_;
  Counter& hits_;
  Counter& misses_;
};

}  // namespace pvrdma::sim
