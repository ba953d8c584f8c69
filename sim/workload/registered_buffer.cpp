#include "sim/workload/registered_buffer.h"

#include <algorithm>
#include <bit>

namespace pvrdma::sim {
namespace {

/// Up to this size, a record for each page is small, and faster than looking a buffer up.
constexpr std::uint64_t kLargestDenseBuffer = 1 << 26;

Buffer buffer_of(HostMemory& memory, std::uint64_t size, const Channel& channel) {
  const std::uint64_t page_size = channel.shape.page_size;
  if (size <= kLargestDenseBuffer && page_size == kHostPageSize && !channel.is_one_of_many)
    return {memory, size};
  return Buffer::sparse(memory, size, static_cast<std::uint32_t>(std::countr_zero(page_size)));
}

}  // namespace

RegisteredBuffer::RegisteredBuffer(ProtectionDomain& domain, std::uint64_t size,
                                   const Channel& channel)
    : buffer_(buffer_of(domain.driver().machine().memory, size, channel)) {
  for (std::uint64_t offset = 0; offset < size; offset += kRegionSize) {
    regions_.emplace_back(domain, buffer_.address(offset), std::min(kRegionSize, size - offset));
  }
}

}  // namespace pvrdma::sim
