#pragma once

#include <cstdint>

namespace pvrdma {

/// A place in host memory: a bus address, or an offset into the pages of a page directory.
struct Location {
  std::uint64_t offset = 0;
  std::uint64_t directory = 0;
  /// Tells directories apart in the translation cache and is never used twice, so nothing there
  /// needs invalidating. Zero for a bus address.
  std::uint64_t region = 0;
};

}  // namespace pvrdma
