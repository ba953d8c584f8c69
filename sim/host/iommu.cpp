#include "sim/host/iommu.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sim/host/memory.h"

namespace pvrdma::sim {

Iommu::Iommu(const MemoryParams& params, const Scope& scope)
    : capacity_(params.iotlb_entries),
      miss_time_(params.iotlb_miss),
      walkers_(params.iommu_walkers, Resource(scope, "iommu.walker")),
      hits_(scope.counter("iommu.hits")),
      misses_(scope.counter("iommu.misses")) {
  scope.usage("iommu.walker").servers = params.iommu_walkers;
}

Iommu::Translation Iommu::translate(std::uint64_t bus_address, Time at) {
  const std::uint64_t page = bus_address / kHostPageSize;
  if (const auto found = by_page_.find(page); found != by_page_.end()) {
    ++hits_;
    by_age_.splice(by_age_.begin(), by_age_, found->second);
    return {at, std::max(at, found->second->ready)};
  }

  ++misses_;
  if (by_age_.size() < capacity_) {
    by_page_.emplace(page, by_age_.emplace(by_age_.begin()));
  } else {
    by_age_.splice(by_age_.begin(), by_age_, std::prev(by_age_.end()));
    auto node = by_page_.extract(by_age_.front().page);
    node.key() = page;
    by_page_.insert(std::move(node));
  }
  const Time start =
      std::ranges::min_element(walkers_, {}, &Resource::free_at)->reserve(at, miss_time_);
  by_age_.front() = {page, start + miss_time_};
  return {start, start + miss_time_};
}

}  // namespace pvrdma::sim
