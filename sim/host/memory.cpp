#include "sim/host/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kVirtualBase = 0x7f00'0000'0000;
/// Above 4 GiB, so that an address cut to 32 bits finds nothing.
constexpr std::uint64_t kRamBase = 1ULL << 40;
constexpr std::uint32_t kFrameMask = (1U << 28) - 1;
constexpr std::size_t kSmallestHolding = 32;

// Multiplying by an odd number permutes the frames, and its inverse finds them with no table.
constexpr std::uint32_t kScatter = 0x09e3'779b;
constexpr std::uint32_t kGather = [] {
  std::uint32_t inverse = kScatter;
  for (int step = 0; step < 4; ++step) inverse *= 2 - kScatter * inverse;
  return inverse;
}();
static_assert(kScatter * kGather == 1);

std::uint32_t page_offset(std::uint64_t address) { return address % kHostPageSize; }

/// The bus addresses of a sparse buffer's pages, worked out when they are read.
SparseMemory::Filler page_list(std::uint64_t first, std::uint64_t pages, std::uint32_t shift) {
  return [=](std::uint64_t offset, std::span<std::uint8_t> bytes) {
    for (std::uint8_t& byte : bytes) {
      const std::uint64_t page = offset / sizeof first;
      const std::uint64_t entry =
          page < pages ? SparseMemory::bus_address(first + (page << shift), shift) : 0;
      byte = static_cast<std::uint8_t>(entry >> offset++ % sizeof first * 8);
    }
  };
}

}  // namespace

void HostMemory::Page::read(std::uint32_t offset, std::span<std::uint8_t> bytes) const {
  const std::size_t present =
      offset < held ? std::min<std::size_t>(bytes.size(), held - offset) : 0;
  if (present != 0) std::memcpy(bytes.data(), data + offset, present);
  if (present != bytes.size()) std::memset(bytes.data() + present, 0, bytes.size() - present);
}

void HostMemory::Page::write(std::uint32_t offset, std::span<const std::uint8_t> bytes) {
  if (bytes.empty()) return;
  const std::size_t end = offset + bytes.size();
  if (end > held || borrowed) [[unlikely]] {
    own(std::max({kSmallestHolding, std::bit_ceil(end), std::size_t{held}}));
  }
  std::memcpy(const_cast<std::uint8_t*>(data) + offset, bytes.data(), bytes.size());
}

void HostMemory::Page::own(std::size_t size) {
  auto* const larger = new std::uint8_t[size];
  read(0, {larger, size});
  drop();
  data = larger;
  held = static_cast<std::uint16_t>(size);
}

void HostMemory::Page::borrow(const std::uint8_t* page) {
  drop();
  data = page;
  held = kHostPageSize;
  borrowed = true;
}

void HostMemory::Page::drop() {
  if (!borrowed) delete[] data;
  data = nullptr;
  held = 0;
  borrowed = false;
}

HostMemory::~HostMemory() {
  for (Page& page : pages_) page.drop();
}

const HostMemory::Page* HostMemory::on_bus(std::uint64_t bus_address) const {
  const std::uint64_t number = (bus_address - kRamBase) / kHostPageSize;
  const std::uint32_t frame = static_cast<std::uint32_t>(number) * kGather & kFrameMask;
  if (number > kFrameMask || frame >= pages_.size() || !pages_[frame].mapped) return nullptr;
  return &pages_[frame];
}

inline const HostMemory::Page* HostMemory::page_at(std::uint64_t address) const {
  const std::uint64_t frame = (address - kVirtualBase) / kHostPageSize;
  if (frame < pages_.size() && pages_[frame].mapped) [[likely]] {
    return &pages_[frame];
  }
  return on_bus(address);
}

SparseMemory::Place HostMemory::sparse_at(std::uint64_t address) const {
  if (const auto place = sparse_.find(address)) return *place;
  throw std::out_of_range(fmt::format("the host has no memory at {:#x}", address));
}

std::uint32_t HostMemory::sparse_page_shift(std::uint64_t address) const {
  const auto place = sparse_.find(address);
  return place ? place->extent->page_shift : 0;
}

bool HostMemory::dma_read(std::uint64_t bus_address, std::span<std::uint8_t> bytes) const {
  if (const Page* page = on_bus(bus_address)) [[likely]] {
    page->read(page_offset(bus_address), bytes);
    return true;
  }
  const auto place = sparse_.find_on_bus(bus_address);
  if (place) SparseMemory::read(*place, bytes);
  return place.has_value();
}

bool HostMemory::dma_write(std::uint64_t bus_address, std::span<const std::uint8_t> bytes) {
  auto* page = const_cast<Page*>(on_bus(bus_address));
  if (page == nullptr) [[unlikely]] {
    const auto place = sparse_.find_on_bus(bus_address);
    if (!place) return false;
    if (place->extent->keeps_dma_writes) SparseMemory::write(*place, bytes);
    if (const Watch* watch = place->extent->watch) (*watch)(place->offset, bytes);
    return true;
  }
  const std::uint32_t offset = page_offset(bus_address);
  // A page that has its own copy keeps it, or writes of mixed sizes would allocate for ever.
  const bool may_borrow = shared_ != nullptr && (page->borrowed || page->held == 0);
  if (const std::uint8_t* twin = may_borrow ? shared_->find(bytes) : nullptr) {
    page->borrow(twin);
    bytes = {twin, kHostPageSize};
  } else {
    page->write(offset, bytes);
  }
  if (page->watch != nullptr) {
    (*page->watch)(std::uint64_t{page->index} * kHostPageSize + offset, bytes);
  }
  return true;
}

bool HostMemory::dma_write_hollow(std::uint64_t bus_address,
                                  std::span<const std::uint8_t> bytes) const {
  if (const Page* page = on_bus(bus_address)) {
    if (page->watch != nullptr)
      (*page->watch)(std::uint64_t{page->index} * kHostPageSize + page_offset(bus_address), bytes);
    return true;
  }
  const auto place = sparse_.find_on_bus(bus_address);
  if (place && place->extent->watch != nullptr) (*place->extent->watch)(place->offset, bytes);
  return place.has_value();
}

void HostMemory::read(std::uint64_t address, std::span<std::uint8_t> bytes) const {
  while (!bytes.empty()) {
    const std::uint32_t offset = page_offset(address);
    const std::size_t part = std::min<std::size_t>(bytes.size(), kHostPageSize - offset);
    if (const Page* page = page_at(address)) {
      page->read(offset, bytes.first(part));
    } else {
      SparseMemory::read(sparse_at(address), bytes.first(part));
    }
    address += part;
    bytes = bytes.subspan(part);
  }
}

void HostMemory::write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const std::uint32_t offset = page_offset(address);
    const std::size_t part = std::min<std::size_t>(bytes.size(), kHostPageSize - offset);
    if (auto* page = const_cast<Page*>(page_at(address))) {
      page->write(offset, bytes.first(part));
    } else {
      SparseMemory::write(sparse_at(address), bytes.first(part));
    }
    address += part;
    bytes = bytes.subspan(part);
  }
}

std::uint64_t HostMemory::bus_address(std::uint64_t address) const {
  const Page* page = page_at(address);
  if (page == nullptr)
    return SparseMemory::bus_address(address, sparse_at(address).extent->page_shift);
  const std::uint64_t number =
      static_cast<std::uint32_t>(page - pages_.data()) * kScatter & kFrameMask;
  return kRamBase + number * kHostPageSize + page_offset(address);
}

std::uint64_t HostMemory::resident_bytes() const {
  std::uint64_t bytes = 0;
  for (const Page& page : pages_) bytes += page.borrowed ? 0 : page.held;
  return bytes;
}

std::uint64_t HostMemory::allocate(std::uint64_t pages) {
  std::uint64_t first = pages_.size();
  if (const auto run = free_runs_.lower_bound(pages);
      run != free_runs_.end() && run->first == pages) {
    first = run->second;
    free_runs_.erase(run);
  } else if (first + pages > kFrameMask) {
    throw std::length_error("the host's 1 TiB of memory is used up");
  } else {
    // The extra page stays unmapped, so that running off the end of a buffer is caught.
    pages_.resize(first + pages + 1);
  }
  for (std::uint32_t i = 0; i < pages; ++i) pages_[first + i] = {.index = i, .mapped = true};
  return kVirtualBase + first * kHostPageSize;
}

void HostMemory::release(std::uint64_t address, std::uint64_t pages) {
  const std::uint64_t first = (address - kVirtualBase) / kHostPageSize;
  for (Page& page : std::span(pages_).subspan(first, pages)) {
    page.drop();
    page = {};
  }
  free_runs_.emplace(pages, first);
}

Buffer::Buffer(HostMemory& memory, std::uint64_t size) : memory_(&memory), size_(size) {
  address_ = memory.allocate(pages());
}

Buffer Buffer::sparse(HostMemory& memory, std::uint64_t size, std::uint32_t page_shift,
                      SparseMemory::Filler filler) {
  Buffer buffer;
  buffer.address_ = memory.sparse_.allocate(size, page_shift);
  buffer.memory_ = &memory;
  buffer.size_ = size;
  buffer.extent_ = memory.sparse_at(buffer.address_).extent;
  buffer.extent_->filler = std::move(filler);
  return buffer;
}

Buffer::~Buffer() {
  if (extent_ != nullptr) {
    memory_->sparse_.release(address_);
  } else if (memory_ != nullptr) {
    memory_->release(address_, pages());
  }
}

void Buffer::swap(Buffer& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(address_, other.address_);
  std::swap(size_, other.size_);
  std::swap(watch_, other.watch_);
  std::swap(extent_, other.extent_);
}

std::span<HostMemory::Page> Buffer::frames() {
  if (extent_ != nullptr) return {};
  return std::span(memory_->pages_).subspan((address_ - kVirtualBase) / kHostPageSize, pages());
}

std::vector<std::uint8_t> Buffer::read(std::uint64_t offset, std::uint64_t length) const {
  std::vector<std::uint8_t> bytes(length);
  memory_->read(address_ + offset, bytes);
  return bytes;
}

void Buffer::tile(const SharedPages& pattern) {
  for (HostMemory::Page& page : frames()) page.borrow(pattern.page(page.index));
  if (extent_ == nullptr) return;
  extent_->filler = [&pattern](std::uint64_t offset, std::span<std::uint8_t> bytes) {
    std::copy_n(pattern.page(offset / kHostPageSize) + page_offset(offset), bytes.size(),
                bytes.data());
  };
}

void Buffer::forget_dma_writes() {
  if (extent_ != nullptr) extent_->keeps_dma_writes = false;
}

void Buffer::watch(Watch watch) {
  watch_ = watch ? std::make_unique<Watch>(std::move(watch)) : nullptr;
  for (HostMemory::Page& page : frames()) page.watch = watch_.get();
  if (extent_ != nullptr) extent_->watch = watch_.get();
}

PageDirectory::PageDirectory(HostMemory& memory, std::uint64_t address, std::uint64_t length) {
  constexpr std::uint64_t kEntry = sizeof(std::uint64_t);
  constexpr std::uint64_t kPerTable = kHostPageSize / kEntry;
  const std::uint32_t sparse_shift = memory.sparse_page_shift(address);
  page_shift_ = std::max(page_shift_, sparse_shift);
  const std::uint64_t pages =
      (page_offset(address) + length + (std::uint64_t{1} << page_shift_) - 1) >> page_shift_;
  if (pages > kPerTable * kPerTable) {
    throw std::length_error(fmt::format("a page directory holds 1 GiB, not {} pages", pages));
  }
  pages_ = static_cast<std::uint32_t>(pages);
  const std::uint64_t first = address - page_offset(address);
  if (sparse_shift != 0) {
    tables_ = Buffer(memory, kHostPageSize);
    sparse_tables_ =
        Buffer::sparse(memory, pages * kEntry, 12, page_list(first, pages, sparse_shift));
    for (std::uint64_t table = 0; table * kPerTable < pages; ++table) {
      tables_.store(table * kEntry, sparse_tables_.bus_address(table * kHostPageSize));
    }
    return;
  }
  tables_ = Buffer(memory, kHostPageSize + pages * kEntry);
  for (std::uint64_t table = 0; table * kPerTable < pages; ++table) {
    tables_.store(table * kEntry, tables_.bus_address((1 + table) * kHostPageSize));
  }
  for (std::uint64_t page = 0; page < pages; ++page) {
    tables_.store(kHostPageSize + page * kEntry, memory.bus_address(first + page * kHostPageSize));
  }
}

}  // namespace pvrdma::sim
