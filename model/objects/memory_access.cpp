#include "model/objects/memory_access.h"

#include <algorithm>

#include "model/core/complaint.h"

namespace pvrdma {
namespace {

bool covers(const MemoryRegion& region, const abi::Sge& range) {
  const std::uint64_t offset = range.addr - region.start;
  return range.addr >= region.start && offset <= region.length &&
         range.length <= region.length - offset;
}

}  // namespace

const MemoryRegion* MemoryAccess::find(Accessor accessor, const abi::Sge& range) {
  const MemoryRegion* region = objects_.mr_by_key(range.lkey);
  if (region == nullptr || !region->valid || region->key != range.lkey) {
    fault_ = complaint("key {:#x} names no valid region", range.lkey);
  } else if (region->pd != accessor.pd) {
    fault_ = complaint("key {:#x} belongs to PD {}, not to the queue's PD {}", range.lkey,
                       region->pd, accessor.pd);
  } else if ((accessor.rights & ~region->access) != 0) {
    fault_ = complaint("key {:#x} has access flags {:#x} and needs {:#x}", range.lkey,
                       region->access, accessor.rights);
  } else if (!covers(*region, range)) {
    fault_ = complaint("address {:#x} and length {} leave key {:#x}'s {} bytes at {:#x}",
                       range.addr, range.length, range.lkey, region->length, region->start);
  } else {
    return region;
  }
  return nullptr;
}

bool MemoryAccess::allows(Accessor accessor, std::span<const abi::Sge> ranges) {
  return std::ranges::all_of(ranges,
                             [&](const abi::Sge& range) { return allows(accessor, range); });
}

bool MemoryAccess::map(Accessor accessor, std::span<const abi::Sge> ranges, std::uint32_t offset,
                       std::uint32_t size) {
  pieces_.clear();
  for (const abi::Sge& range : ranges) {
    if (size == 0) break;
    if (offset >= range.length) {
      offset -= range.length;
      continue;
    }
    const MemoryRegion* region = find(accessor, range);
    if (region == nullptr) return false;
    const std::uint32_t taken = std::min(size, range.length - offset);
    add_pieces(*region, range.addr + offset, taken);
    size -= taken;
    offset = 0;
  }
  return true;
}

void MemoryAccess::add_pieces(const MemoryRegion& region, std::uint64_t address,
                              std::uint32_t size) {
  std::uint64_t offset = address - (region.start - region.start % abi::kPageSize);
  while (size > 0) {
    const auto in_page = static_cast<std::uint32_t>(offset % abi::kPageSize);
    const std::uint32_t run = std::min(size, abi::kPageSize - in_page);
    if (region.kind == MemoryRegion::Kind::fast) {
      pieces_.push_back({{region.pages[offset / abi::kPageSize] + in_page}, run});
    } else {
      // A DMA region starts at zero and has no serial, which makes this a bus address.
      pieces_.push_back({{offset, region.directory, region.serial, region.page_shift}, run});
    }
    offset += run;
    size -= run;
  }
}

}  // namespace pvrdma
