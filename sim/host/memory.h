#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/host/shared_pages.h"
#include "sim/host/sparse_memory.h"

namespace pvrdma::sim {

/// A host's RAM. Pages that are neighbours to software are scattered on the bus, and a page takes
/// space only up to its last written byte.
class HostMemory {
 public:
  HostMemory() = default;
  ~HostMemory();
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;

  // By bus address, inside one page. False if nothing is there.
  bool is_mapped(std::uint64_t bus_address) const {
    return on_bus(bus_address) != nullptr || sparse_.find_on_bus(bus_address);
  }
  bool dma_read(std::uint64_t bus_address, std::span<std::uint8_t> bytes) const;
  bool dma_write(std::uint64_t bus_address, std::span<const std::uint8_t> bytes);
  /// Only a watch hears of it.
  bool dma_write_hollow(std::uint64_t bus_address, std::span<const std::uint8_t> bytes) const;

  // By a buffer's address or a bus address. These throw std::out_of_range if nothing is there.
  void read(std::uint64_t address, std::span<std::uint8_t> bytes) const;
  void write(std::uint64_t address, std::span<const std::uint8_t> bytes);
  std::uint64_t bus_address(std::uint64_t address) const;
  /// Of the buffer at `address`: zero, unless it is sparse.
  std::uint32_t sparse_page_shift(std::uint64_t address) const;
  /// A number for the page, of whatever size, that holds a bus address.
  static std::uint64_t bus_page(std::uint64_t bus_address) {
    return bus_address >> std::max(SparseMemory::page_shift_on_bus(bus_address), 12U);
  }

  template <typename T>
  T load(std::uint64_t address) const {
    T value;
    read(address, {reinterpret_cast<std::uint8_t*>(&value), sizeof value});
    return value;
  }
  template <typename T>
  void store(std::uint64_t address, const T& value) {
    write(address, {reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
  }

  /// From now on, a DMA write of one of these pages takes no space. Only speed and size change.
  void share(const SharedPages& pages) { shared_ = &pages; }
  /// How much of the simulator's own memory holds contents.
  std::uint64_t resident_bytes() const;

 private:
  friend class Buffer;

  struct Page {
    const std::uint8_t* data = nullptr;
    const Watch* watch = nullptr;
    std::uint32_t index = 0;  ///< In its buffer.
    std::uint16_t held = 0;   ///< Bytes in `data`; the rest read as zero.
    bool borrowed = false;    ///< `data` is someone else's, and is copied before a write.
    bool mapped = false;

    void read(std::uint32_t offset, std::span<std::uint8_t> bytes) const;
    void write(std::uint32_t offset, std::span<const std::uint8_t> bytes);
    void own(std::size_t size);
    void borrow(const std::uint8_t* page);
    void drop();
  };

  std::uint64_t allocate(std::uint64_t pages);
  void release(std::uint64_t address, std::uint64_t pages);
  const Page* on_bus(std::uint64_t bus_address) const;
  /// Null if it is not one of these pages.
  const Page* page_at(std::uint64_t address) const;
  SparseMemory::Place sparse_at(std::uint64_t address) const;

  std::vector<Page> pages_;
  SparseMemory sparse_;
  const SharedPages* shared_ = nullptr;
  std::multimap<std::uint64_t, std::uint64_t> free_runs_;  ///< First frames, by length.
};

/// Zeroed, page-aligned memory of a host.
class Buffer {
 public:
  Buffer() = default;
  Buffer(HostMemory& memory, std::uint64_t size);
  /// One that costs nothing for each page, and whose pages may be huge.
  static Buffer sparse(HostMemory& memory, std::uint64_t size, std::uint32_t page_shift,
                       SparseMemory::Filler filler = {});
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  std::uint64_t size() const { return size_; }
  std::uint64_t pages() const { return (size_ + kHostPageSize - 1) / kHostPageSize; }
  /// As a process sees it.
  std::uint64_t address(std::uint64_t offset = 0) const { return address_ + offset; }
  /// Good to the end of that page.
  std::uint64_t bus_address(std::uint64_t offset = 0) const {
    return memory_->bus_address(address_ + offset);
  }

  std::vector<std::uint8_t> read(std::uint64_t offset, std::uint64_t length) const;
  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    memory_->write(address_ + offset, bytes);
  }
  template <typename T>
  T load(std::uint64_t offset) const {
    return memory_->load<T>(address_ + offset);
  }
  template <typename T>
  void store(std::uint64_t offset, const T& value) {
    memory_->store(address_ + offset, value);
  }

  /// Fills it by repeating these pages.
  void tile(const SharedPages& pattern);
  /// If it is sparse, DMA writes take no space from now on, and only a watch sees them.
  void forget_dma_writes();
  /// Replaces any earlier watch; an empty one ends it.
  void watch(Watch watch);

 private:
  void swap(Buffer& other) noexcept;
  std::span<HostMemory::Page> frames();

  HostMemory* memory_ = nullptr;
  std::uint64_t address_ = 0;
  std::uint64_t size_ = 0;
  std::unique_ptr<Watch> watch_;
  SparseMemory::Extent* extent_ = nullptr;
};

/// The two-level table by which the device finds the pages of a ring or a region.
class PageDirectory {
 public:
  PageDirectory() = default;
  /// Of the pages that hold `length` bytes from `address`. Huge ones start there.
  PageDirectory(HostMemory& memory, std::uint64_t address, std::uint64_t length);
  PageDirectory(HostMemory& memory, const Buffer& buffer)
      : PageDirectory(memory, buffer.address(), buffer.size()) {}

  std::uint64_t bus_address() const { return tables_.bus_address(); }
  std::uint32_t pages() const { return pages_; }
  std::uint32_t page_shift() const { return page_shift_; }
  /// The directory's page, then each table's; of a sparse buffer, the directory's alone.
  Buffer& tables() { return tables_; }

 private:
  std::uint32_t pages_ = 0;
  std::uint32_t page_shift_ = 12;
  Buffer tables_;
  Buffer sparse_tables_;
};

}  // namespace pvrdma::sim
