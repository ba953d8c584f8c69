#include "model/qp/common/fast_regions.h"

#include <fmt/core.h>

namespace pvrdma {

MemoryRegion* find_fast_region(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key) {
  MemoryRegion* region = objects.mr_by_key(key);
  return region != nullptr && region->kind == MemoryRegion::Kind::fast && region->pd == pd
             ? region
             : nullptr;
}

std::string no_fast_region(std::uint32_t pd, std::uint32_t key) {
  return fmt::format("key {:#x} names no fast-register region of PD {}", key, pd);
}

std::string invalidate_key(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key) {
  MemoryRegion* region = find_fast_region(objects, pd, key);
  if (region == nullptr || region->key != key) return no_fast_region(pd, key);
  region->valid = false;
  return {};
}

}  // namespace pvrdma
