#include "sim/guest/guest_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

namespace pvrdma::sim::guest {
namespace {

/// A ring index is moved in one access, so that the guest and the adapter never see half of one.
std::uint32_t* as_index(std::uint8_t* bytes, std::size_t size) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes) % sizeof(std::uint32_t) == 0;
  return aligned && size == sizeof(std::uint32_t) ? reinterpret_cast<std::uint32_t*>(bytes)
                                                  : nullptr;
}

}  // namespace

void GuestMemory::Unmap::operator()(std::uint8_t* bytes) const { munmap(bytes, size); }

void GuestMemory::map(std::uint64_t address, std::uint64_t size, const posix::Descriptor& file,
                      std::uint64_t offset) {
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                     static_cast<off_t>(offset));
  posix::checked(bytes == MAP_FAILED ? -1 : 0, "map the guest's memory");
  regions_.push_back({address, size, {static_cast<std::uint8_t*>(bytes), Unmap{size}}});
}

void GuestMemory::unmap(std::uint64_t address, std::uint64_t size) {
  std::erase_if(regions_, [=](const Region& region) { return region.address - address < size; });
}

std::uint8_t* GuestMemory::find(std::uint64_t address, std::uint64_t size) const {
  for (const Region& region : regions_) {
    const std::uint64_t offset = address - region.address;
    if (offset < region.size && size <= region.size - offset) return region.bytes.get() + offset;
  }
  return nullptr;
}

bool GuestMemory::read(std::uint64_t address, std::span<std::uint8_t> into) const {
  std::uint8_t* from = find(address, into.size());
  if (from == nullptr) return false;
  // As on PCIe, a read does not pass the writes before it.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (std::uint32_t* index = as_index(from, into.size())) {
    const std::uint32_t value = std::atomic_ref(*index).load();
    std::memcpy(into.data(), &value, sizeof value);
  } else {
    std::copy_n(from, into.size(), into.begin());
  }
  return true;
}

bool GuestMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) const {
  std::uint8_t* to = find(address, bytes.size());
  if (to == nullptr) return false;
  if (std::uint32_t* index = as_index(to, bytes.size())) {
    std::uint32_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    std::atomic_ref(*index).store(value);
  } else if (!bytes.empty()) {
    // Programs poll a message's last byte, and a copy may store in any order.
    std::ranges::copy(bytes.first(bytes.size() - 1), to);
    std::atomic_ref(to[bytes.size() - 1]).store(bytes.back());
  }
  return true;
}

}  // namespace pvrdma::sim::guest
