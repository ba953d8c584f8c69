#pragma once

#include <cstdint>

#include "model/sockets.h"

namespace pvrdma {

/// A place in host memory: a bus address, or an offset into the pages of a page directory.
struct Location {
  std::uint64_t offset = 0;
  // As in RegionTag.
  std::uint64_t directory = 0;
  std::uint64_t region = 0;
  std::uint32_t page_shift = 12;
};

/// Whether an entry of a page directory or table can be the address of a page.
constexpr bool is_page_address(std::uint64_t address) {
  return address != 0 && address % kMaxDmaBurst == 0;
}

}  // namespace pvrdma
