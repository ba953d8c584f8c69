#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/host/shared_pages.h"

namespace pvrdma::sim {

/// Told of each DMA write to a buffer, just after it lands.
using Watch = std::function<void(std::uint64_t offset, std::span<const std::uint8_t> bytes)>;

/// A host's RAM. Pages that are neighbours to software are scattered on the bus, and a page takes
/// space only up to its last written byte.
class HostMemory {
 public:
  HostMemory() = default;
  ~HostMemory();
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;

  // By bus address, inside one page. False if nothing is there.
  bool is_mapped(std::uint64_t bus_address) const { return on_bus(bus_address) != nullptr; }
  bool dma_read(std::uint64_t bus_address, std::span<std::uint8_t> bytes) const;
  bool dma_write(std::uint64_t bus_address, std::span<const std::uint8_t> bytes);

  // By a buffer's address or a bus address. These throw std::out_of_range if nothing is there.
  void read(std::uint64_t address, std::span<std::uint8_t> bytes) const;
  void write(std::uint64_t address, std::span<const std::uint8_t> bytes);
  std::uint64_t bus_address(std::uint64_t address) const;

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
  std::size_t frame_of(std::uint64_t address) const;

  std::vector<Page> pages_;
  const SharedPages* shared_ = nullptr;
  std::multimap<std::uint64_t, std::uint64_t> free_runs_;  ///< First frames, by length.
};

/// Zeroed, page-aligned memory of a host.
class Buffer {
 public:
  Buffer() = default;
  Buffer(HostMemory& memory, std::uint64_t size);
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
  /// Replaces any earlier watch; an empty one ends it.
  void watch(Watch watch);

 private:
  void swap(Buffer& other) noexcept;
  std::span<HostMemory::Page> frames();

  HostMemory* memory_ = nullptr;
  std::uint64_t address_ = 0;
  std::uint64_t size_ = 0;
  std::unique_ptr<Watch> watch_;
};

/// The two-level table by which the device finds the pages of a ring or a region.
class PageDirectory {
 public:
  PageDirectory() = default;
  /// Of the pages that hold `length` bytes from `address`.
  PageDirectory(HostMemory& memory, std::uint64_t address, std::uint64_t length);
  PageDirectory(HostMemory& memory, const Buffer& buffer)
      : PageDirectory(memory, buffer.address(), buffer.size()) {}

  std::uint64_t bus_address() const { return tables_.bus_address(); }
  std::uint32_t pages() const { return pages_; }
  /// The directory's page, then each table's.
  Buffer& tables() { return tables_; }

 private:
  std::uint32_t pages_ = 0;
  Buffer tables_;
};

}  // namespace pvrdma::sim
