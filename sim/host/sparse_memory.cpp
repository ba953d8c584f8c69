#include "sim/host/sparse_memory.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kSparseBase = 0x7000'0000'0000;
/// A bus address has its page size in the bits from here up.
constexpr unsigned kShiftBits = 42;
constexpr std::uint64_t kLineSize = 64;

/// Scatters the pages, and is its own inverse.
std::uint64_t scattered(std::uint64_t offset, std::uint32_t page_shift) {
  constexpr std::uint64_t kLowPages = 0x155;
  return offset ^ kLowPages << page_shift;
}

/// Calls `visit` with each line's number, the offset in it, and the part of the access that it has.
template <typename Visit>
void for_each_line(std::uint64_t offset, std::size_t length, Visit visit) {
  for (std::size_t done = 0; done < length;) {
    const std::uint64_t in_line = (offset + done) % kLineSize;
    const std::size_t part = std::min<std::size_t>(length - done, kLineSize - in_line);
    visit((offset + done) / kLineSize, in_line, done, part);
    done += part;
  }
}

}  // namespace

std::uint64_t SparseMemory::allocate(std::uint64_t size, std::uint32_t page_shift) {
  const std::uint64_t page = std::uint64_t{1} << page_shift;
  const std::uint64_t used =
      entries_.empty() ? 0 : entries_.back().start + entries_.back().size - kSparseBase;
  // A gap stays unmapped, so that running off the end of a buffer is caught.
  const std::uint64_t start = (used + kHostPageSize + page - 1) / page * page;
  if (size > kCapacity || start + size > kCapacity) {
    throw std::length_error("the host's 1 TiB of memory for large buffers is used up");
  }
  const std::uint64_t pages = (size + kHostPageSize - 1) / kHostPageSize;
  auto extent = std::make_unique<Extent>(Extent{pages * kHostPageSize, page_shift});
  entries_.push_back(
      {{kSparseBase + start, extent->size, page_shift, extent.get()}, std::move(extent)});
  return kSparseBase + start;
}

void SparseMemory::release(std::uint64_t address) {
  *std::ranges::lower_bound(entries_, address, {}, &Entry::start) = {{.start = address}};
  recent_ = {};
  for (++released_; !entries_.empty() && !entries_.back().owner; --released_) entries_.pop_back();
  // Not one by one, which would move all the later ones each time.
  if (2 * released_ > entries_.size())
    released_ -= std::erase_if(entries_, [](const Entry& entry) { return !entry.owner; });
}

const SparseMemory::Range* SparseMemory::range_of(std::uint64_t address) const {
  constexpr std::uint64_t kNearby = 1 << 21;
  Range& recent = recent_[address / kNearby % recent_.size()];
  if (recent.holds(address)) return &recent;
  const auto next = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  if (next == entries_.begin() || !next[-1].holds(address)) return nullptr;
  return &(recent = static_cast<const Range&>(next[-1]));
}

std::optional<SparseMemory::Place> SparseMemory::find(std::uint64_t address) const {
  if (page_shift_on_bus(address) != 0) return find_on_bus(address);
  const Range* range = range_of(address);
  return range != nullptr ? std::optional(range->place_of(address)) : std::nullopt;
}

std::uint32_t SparseMemory::page_shift_on_bus(std::uint64_t bus_address) {
  const std::uint64_t shift = bus_address >> kShiftBits;
  const bool in_range = bus_address - (shift << kShiftBits) < kCapacity;
  return in_range && (shift == 12 || shift == 21 || shift == 30) ? static_cast<std::uint32_t>(shift)
                                                                 : 0;
}

std::optional<SparseMemory::Place> SparseMemory::find_on_bus(std::uint64_t bus_address) const {
  const std::uint32_t shift = page_shift_on_bus(bus_address);
  if (shift == 0) return std::nullopt;
  const std::uint64_t address = kSparseBase + scattered(bus_address % kCapacity, shift);
  const Range* range = range_of(address);
  if (range == nullptr || range->page_shift != shift) return std::nullopt;
  return range->place_of(address);
}

std::uint64_t SparseMemory::bus_address(std::uint64_t address, std::uint32_t page_shift) {
  return std::uint64_t{page_shift} << kShiftBits | scattered(address - kSparseBase, page_shift);
}

void SparseMemory::read(Place from, std::span<std::uint8_t> bytes) {
  const Extent& extent = *from.extent;
  if (extent.filler) {
    extent.filler(from.offset, bytes);
  } else {
    std::ranges::fill(bytes, 0);
  }
  if (extent.lines.empty()) return;
  for_each_line(from.offset, bytes.size(), [&](auto number, auto in_line, auto done, auto part) {
    const auto line = extent.lines.find(number);
    if (line != extent.lines.end()) std::copy_n(&line->second[in_line], part, &bytes[done]);
  });
}

void SparseMemory::write(Place to, std::span<const std::uint8_t> bytes) {
  Extent& extent = *to.extent;
  for_each_line(to.offset, bytes.size(), [&](auto number, auto in_line, auto done, auto part) {
    std::vector<std::uint8_t>& line = extent.lines[number];
    if (line.empty()) {
      line.resize(kLineSize);
      if (extent.filler) extent.filler(number * kLineSize, line);
    }
    std::copy_n(&bytes[done], part, &line[in_line]);
  });
}

}  // namespace pvrdma::sim
