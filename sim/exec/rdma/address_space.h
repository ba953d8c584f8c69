#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "model/abi/registers.h"
#include "posix/descriptor.h"
#include "sim/exec/trace/memory.h"

namespace pvrdma::exec {

class PinnedPages;

/// The memory of one program, as its adapter reaches it. It may outlive the program.
class AddressSpace {
 public:
  /// Which threads a write may matter to.
  enum class Audience : std::uint8_t { nobody, memory_spinners, process, node };

  AddressSpace(pid_t process, std::function<void(Audience)> on_write);

  /// The program has ended, or become another.
  void abandon() { on_write_ = {}; }
  bool has_pinned(std::uint64_t address, std::uint64_t length) const;
  /// The program is about to lose these pages, or has just moved them to `found_at`. Those that are
  /// pinned stay the adapter's, so that DMA never reaches what is mapped there next.
  void keep(std::uint64_t address, std::uint64_t length, std::uint64_t found_at);

 private:
  friend class PinnedPages;

  pid_t process_;
  posix::Descriptor memory_;
  std::function<void(Audience)> on_write_;
  std::set<PinnedPages*> pinned_;
};

/// A ring or a region. Offsets count from the start of its first page.
class PinnedPages {
 public:
  /// Throws CallError with EFAULT unless the program has them all, with that right.
  PinnedPages(std::shared_ptr<AddressSpace> space, std::uint64_t address, std::uint64_t length,
              bool writable);
  ~PinnedPages() { space_->pinned_.erase(this); }
  PinnedPages(const PinnedPages&) = delete;
  PinnedPages& operator=(const PinnedPages&) = delete;

  std::uint64_t size() const { return end_ - start_; }
  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;
  /// Inside one page.
  void write(std::uint64_t offset, std::span<const std::uint8_t> bytes,
             AddressSpace::Audience audience = AddressSpace::Audience::process);
  template <typename T>
  T load(std::uint64_t offset) const {
    T value{};
    read(offset, bytes_in(value));
    return value;
  }

 private:
  friend class AddressSpace;

  std::shared_ptr<AddressSpace> space_;
  std::uint64_t start_;
  std::uint64_t end_;
  bool is_shared_ = false;
  /// By offset: those that the program no longer has.
  std::map<std::uint64_t, std::array<std::uint8_t, abi::kPageSize>> kept_;
};

}  // namespace pvrdma::exec
