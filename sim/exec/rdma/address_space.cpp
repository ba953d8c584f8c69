#include "sim/exec/rdma/address_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "sim/exec/trace/procfs.h"

namespace pvrdma::exec {
namespace {

std::uint64_t page_start(std::uint64_t address) { return address - address % abi::kPageSize; }

std::uint64_t page_end(std::uint64_t address) { return page_start(address + abi::kPageSize - 1); }

void read_or_clear(const posix::Descriptor& memory, std::uint64_t address,
                   std::span<std::uint8_t> bytes) {
  const ssize_t got = pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  std::ranges::fill(bytes.subspan(std::max<ssize_t>(got, 0)), 0);
}

}  // namespace

// Like DMA, this file ignores what the program has protected since, and ends with its memory.
AddressSpace::AddressSpace(pid_t process, std::function<void(Audience)> on_write)
    : process_(process),
      memory_(posix::checked(open(proc_path(process, "mem").c_str(), O_RDWR | O_CLOEXEC),
                             "open a program's memory")),
      on_write_(std::move(on_write)) {}

bool AddressSpace::has_pinned(std::uint64_t address, std::uint64_t length) const {
  return std::ranges::any_of(pinned_, [=](const PinnedPages* pages) {
    return pages->start_ < address + length && address < pages->end_;
  });
}

void AddressSpace::keep(std::uint64_t address, std::uint64_t length, std::uint64_t found_at) {
  for (PinnedPages* pages : pinned_) {
    const std::uint64_t end = std::min(pages->end_, page_end(address + length));
    for (auto page = std::max(pages->start_, page_end(address)); page < end;
         page += abi::kPageSize) {
      const auto [kept, is_new] = pages->kept_.try_emplace(page - pages->start_);
      if (is_new) read_or_clear(memory_, page - address + found_at, kept->second);
    }
  }
}

PinnedPages::PinnedPages(std::shared_ptr<AddressSpace> space, std::uint64_t address,
                         std::uint64_t length, bool writable)
    : space_(std::move(space)), start_(page_start(address)), end_(page_end(address + length)) {
  fail_unless(length != 0 && end_ > address, EINVAL);
  std::uint64_t covered = start_;
  for (const Mapping& mapping : mappings_of(space_->process_)) {
    if (mapping.end <= covered || covered >= end_) continue;
    if (mapping.start > covered || !(writable ? mapping.writable : mapping.readable)) break;
    covered = mapping.end;
    is_shared_ |= mapping.shared;
  }
  fail_unless(covered >= end_, EFAULT);
  space_->pinned_.insert(this);
}

void PinnedPages::read(std::uint64_t offset, std::span<std::uint8_t> bytes) const {
  read_or_clear(space_->memory_, start_ + offset, bytes);
  const std::uint64_t end = offset + bytes.size();
  for (auto page = kept_.lower_bound(page_start(offset)); page != kept_.end() && page->first < end;
       ++page) {
    const std::uint64_t from = std::max(offset, page->first);
    std::copy_n(&page->second[from - page->first],
                std::min(end, page->first + abi::kPageSize) - from, &bytes[from - offset]);
  }
}

void PinnedPages::write(std::uint64_t offset, std::span<const std::uint8_t> bytes,
                        AddressSpace::Audience audience) {
  if (const auto page = kept_.find(page_start(offset)); page != kept_.end()) {
    std::ranges::copy(bytes, &page->second[offset - page->first]);
    return;
  }
  if (!space_->on_write_ || offset >= size()) return;
  std::ignore = pwrite(space_->memory_.get(), bytes.data(), bytes.size(),
                       static_cast<off_t>(start_ + offset));
  space_->on_write_(is_shared_ ? AddressSpace::Audience::node : audience);
}

}  // namespace pvrdma::exec
