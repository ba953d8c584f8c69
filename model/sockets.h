#pragma once

// What travels between the adapter's modules, for a module that stands in for one of them.
// docs/architecture.md draws the sockets, and docs/embedding.md says what each carries.

#include <array>
#include <cstdint>
#include <tlm>

namespace pvrdma {

/// No DMA transaction is longer than this, or crosses a multiple of it.
inline constexpr std::uint32_t kMaxDmaBurst = 4096;

/// On a request to the DMA engine or the page walker: its address is an offset into the pages of
/// this two-level directory. Without it, or with a region of zero, the address is the bus's.
struct RegionTag : tlm::tlm_extension<RegionTag> {
  std::uint64_t directory = 0;
  /// Tells directories apart and is never used twice, so a cached translation stays right.
  std::uint64_t region = 0;
  /// Of the pages that the directory lists. The page walker is always asked as if they were 4 KiB.
  std::uint32_t page_shift = 12;

  tlm::tlm_extension_base* clone() const override { return new RegionTag(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const RegionTag&>(other);
  }
};

/// The addresses of `msix.requests`, which takes writes of four bytes.
inline constexpr std::uint64_t kMsixRaise = 0;  ///< The data is the vector's number.
inline constexpr std::uint64_t kMsixClearPending = 4;

struct AddressRange {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  constexpr bool contains(std::uint64_t address) const { return address - base < size; }
};

/// What configuration space broadcasts after each write and reset. It starts as declared here.
struct PciSettings {
  std::array<AddressRange, 3> bars{};  ///< Empty while memory decoding is off.
  bool bus_master = false;
  std::uint32_t max_read_request = 512;
  bool msix_enabled = false;
  bool msix_masked = false;
};

using PciSettingsListener = tlm::tlm_analysis_if<PciSettings>;

}  // namespace pvrdma
