#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "posix/descriptor.h"

namespace pvrdma::sim::guest {

/// The RAM that QEMU shares, by bus address. The guest runs while it is read and written.
class GuestMemory {
 public:
  /// Throws std::system_error.
  void map(std::uint64_t address, std::uint64_t size, const posix::Descriptor& file,
           std::uint64_t offset);
  /// Forgets the regions that start inside the range.
  void unmap(std::uint64_t address, std::uint64_t size);
  void clear() { regions_.clear(); }

  /// These return false, and touch nothing, unless one region holds all the bytes.
  bool read(std::uint64_t address, std::span<std::uint8_t> into) const;
  bool write(std::uint64_t address, std::span<const std::uint8_t> bytes) const;

 private:
  struct Unmap {
    std::uint64_t size;
    void operator()(std::uint8_t* bytes) const;
  };
  struct Region {
    std::uint64_t address;
    std::uint64_t size;
    std::unique_ptr<std::uint8_t, Unmap> bytes;
  };

  std::uint8_t* find(std::uint64_t address, std::uint64_t size) const;

  std::vector<Region> regions_;
};

}  // namespace pvrdma::sim::guest
