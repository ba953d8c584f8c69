#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/abi/work.h"
#include "model/dma/location.h"
#include "model/objects/object_tables.h"

namespace pvrdma {

/// A run of bytes that stays inside one page.
struct Piece {
  Location location;
  std::uint32_t size = 0;
};

/// Who asks for memory, and for what.
struct Accessor {
  std::uint32_t pd = 0;
  std::uint32_t rights = 0;  ///< Access flags that the region must have; none for a local read.
};

/// Checks keys, and cuts what they name into pieces for DMA. An empty range is always allowed.
class MemoryAccess {
 public:
  explicit MemoryAccess(const ObjectTables& objects) : objects_(objects) {}

  bool allows(Accessor accessor, const abi::Sge& range) {
    return range.length == 0 || find(accessor, range) != nullptr;
  }
  bool allows(Accessor accessor, std::span<const abi::Sge> ranges);
  /// Maps `size` bytes from `offset` into the ranges, which must be long enough.
  bool map(Accessor accessor, std::span<const abi::Sge> ranges, std::uint32_t offset,
           std::uint32_t size);
  bool map(Accessor accessor, const abi::Sge& range) {
    return map(accessor, {&range, 1}, 0, range.length);
  }

  /// After map() has succeeded.
  std::span<const Piece> pieces() const { return pieces_; }
  /// After a refusal: the field that was wrong, and its limit.
  const std::string& fault() const { return fault_; }

 private:
  const MemoryRegion* find(Accessor accessor, const abi::Sge& range);
  void add_pieces(const MemoryRegion& region, std::uint64_t address, std::uint32_t size);

  const ObjectTables& objects_;
  std::vector<Piece> pieces_;
  std::string fault_;
};

/// The pages that `length` bytes from `start` touch.
constexpr std::uint64_t pages_spanned(std::uint64_t start, std::uint64_t length,
                                      std::uint32_t page_shift = abi::kPageShift) {
  return (start % abi::kPageSize + length + (std::uint64_t{1} << page_shift) - 1) >> page_shift;
}

}  // namespace pvrdma
