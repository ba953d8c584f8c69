#pragma once

#include <cstdint>
#include <string>

#include "model/objects/object_tables.h"

namespace pvrdma {

/// Null unless the key's index names a fast-register region of the PD.
MemoryRegion* find_fast_region(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key);
/// For a diagnostic, when there is none.
std::string no_fast_region(std::uint32_t pd, std::uint32_t key);
/// Makes a fast region unusable. Returns why the key may not be invalidated, or nothing.
std::string invalidate_key(const ObjectTables& objects, std::uint32_t pd, std::uint32_t key);

}  // namespace pvrdma
