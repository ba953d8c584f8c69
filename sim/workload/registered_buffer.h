#pragma once

#include <cstdint>
#include <deque>

#include "sim/host/objects.h"
#include "sim/workload/layout.h"

namespace pvrdma::sim {

/// A buffer of any size, in as many regions as it needs.
class RegisteredBuffer {
 public:
  RegisteredBuffer(ProtectionDomain& domain, std::uint64_t size, const Channel& channel);

  Buffer& buffer() { return buffer_; }
  const Buffer& buffer() const { return buffer_; }
  abi::Sge sge(std::uint64_t offset, std::uint32_t length) const {
    return regions_[offset / kRegionSize].sge(offset % kRegionSize, length);
  }
  std::uint32_t rkey(std::uint64_t offset) const { return regions_[offset / kRegionSize].rkey(); }

 private:
  Buffer buffer_;
  std::deque<MemoryRegion> regions_;
};

}  // namespace pvrdma::sim
