#include "sim/host/iommu.h"

#include <algorithm>

#include "sim/host/memory.h"

namespace pvrdma::sim {

Iommu::Iommu(const MemoryParams& params, const Scope& scope)
    : miss_time_(params.iotlb_miss),
      ready_at_(params.iotlb_entries),

      hits_(scope, "iommu.hits"),
      misses_(scope, "iommu.misses") {
  while (walkers_.size() < params.iommu_walkers)
    walkers_.emplace_back(scope, "iommu.walker", params.iommu_walkers);
}

Iommu::Translation Iommu::translate(std::uint64_t bus_address, Time at) {
  const std::uint64_t page = HostMemory::bus_page(bus_address);
  if (const Time* ready = ready_at_.find(page)) {
    ++hits_;
    return {at, std::max(at, *ready)};
  }
  ++misses_;
  Resource& walker = *std::ranges::min_element(walkers_, {}, &Resource::free_at);
  const Time start = walker.reserve(at, miss_time_);
  ready_at_.insert(page, start + miss_time_);
  return {start, start + miss_time_};
}

}  // namespace pvrdma::sim
