#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/host/shared_pages.h"

namespace pvrdma::sim {

/// Told of each DMA write to a buffer, just after it lands.
using Watch = std::function<void(std::uint64_t offset, std::span<const std::uint8_t> bytes)>;

/// A host's largest buffers, which cost nothing for each page. Their addresses lie apart from all
/// others. A byte is what was last written, or else what the buffer's `Filler` says, or else zero.
class SparseMemory {
 public:
  using Filler = std::function<void(std::uint64_t offset, std::span<std::uint8_t> bytes)>;

  struct Extent {
    std::uint64_t size = 0;
    std::uint32_t page_shift = 12;  ///< A page is contiguous on the bus.
    Filler filler;
    const Watch* watch = nullptr;
    bool keeps_dma_writes = true;  ///< Otherwise only the watch sees them.
    std::unordered_map<std::uint64_t, std::vector<std::uint8_t>> lines;  ///< Written, by number.
  };
  struct Place {
    Extent* extent = nullptr;
    std::uint64_t offset = 0;
  };

  static constexpr std::uint64_t kCapacity = std::uint64_t{1} << 40;

  /// Returns its address. Throws std::length_error past the capacity.
  std::uint64_t allocate(std::uint64_t size, std::uint32_t page_shift);
  void release(std::uint64_t address);

  /// By a buffer's address or a bus address. Nothing if there is no memory.
  std::optional<Place> find(std::uint64_t address) const;
  std::optional<Place> find_on_bus(std::uint64_t bus_address) const;
  static std::uint64_t bus_address(std::uint64_t address, std::uint32_t page_shift);
  /// Zero unless it is one of these buffers' bus addresses.
  static std::uint32_t page_shift_on_bus(std::uint64_t bus_address);

  static void read(Place from, std::span<std::uint8_t> bytes);
  static void write(Place to, std::span<const std::uint8_t> bytes);

 private:
  /// It repeats what a search needs of its extent, so that the extent need not be read.
  struct Range {
    std::uint64_t start = 0;
    std::uint64_t size = 0;  ///< Zero once it is released.
    std::uint32_t page_shift = 0;
    Extent* extent = nullptr;

    bool holds(std::uint64_t address) const { return address - start < size; }
    Place place_of(std::uint64_t address) const { return {extent, address - start}; }
  };
  struct Entry : Range {
    std::unique_ptr<Extent> owner;
  };

  /// Null if there is no memory. Good until the next call.
  const Range* range_of(std::uint64_t address) const;

  std::vector<Entry> entries_;  ///< In order of address. The last is not released.
  std::size_t released_ = 0;
  mutable std::array<Range, 8> recent_{};  ///< By some bits of the address that found each.
};

}  // namespace pvrdma::sim
