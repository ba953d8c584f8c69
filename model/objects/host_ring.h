#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/abi/registers.h"
#include "model/abi/ring.h"

namespace pvrdma {

/// Where a ring lies in host memory. Its page list is read once, when its object is created.
struct HostRing {
  abi::RingGeometry geometry;
  std::uint32_t stride = 0;   ///< A power of two, at most a page.
  std::uint64_t indices = 0;  ///< The address of its abi::Ring.
  std::vector<std::uint64_t> pages;
  bool has_consumer_index = true;

  std::uint64_t producer_address() const { return indices + offsetof(abi::Ring, prod_tail); }
  std::uint64_t consumer_address() const { return indices + offsetof(abi::Ring, cons_head); }

  /// The address of the entry that a free-running count stands for.
  std::uint64_t entry_address(std::uint32_t count) const {
    const std::uint64_t offset = std::uint64_t{geometry.slot(count)} * stride;
    return pages[offset / abi::kPageSize] + offset % abi::kPageSize;
  }
  /// How many entries lie side by side from there, before the page or the ring ends.
  std::uint32_t contiguous_entries(std::uint32_t count) const {
    const std::uint32_t run = std::min(abi::kPageSize / stride, geometry.entries);
    return run - (count & (run - 1));
  }
};

}  // namespace pvrdma
