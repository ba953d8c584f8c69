#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "posix/descriptor.h"
#include "sim/guest/pci_function.h"

namespace pvrdma::sim::guest {

/// A PCI function as VFIO presents it: numbered regions, and an eventfd for each MSI-X vector.
/// QEMU keeps the guest's MSI-X table to itself, so this fills in the function's own.
class VfioFunction {
 public:
  static constexpr std::uint32_t kRegions = 9;

  /// The kernel must have started, since the BARs are sized.
  explicit VfioFunction(PciFunction& function);

  /// Zero if there is no such region.
  std::uint64_t region_size(std::uint32_t region) const;
  /// Returns false, and does nothing, if the bytes are not all in the region.
  bool access(bool is_write, std::uint32_t region, std::uint64_t offset,
              std::span<std::uint8_t> bytes);

  std::uint32_t vectors() const { return static_cast<std::uint32_t>(triggers_.size()); }
  /// With no eventfd, the vector is masked and its messages stay pending.
  void set_trigger(std::uint32_t vector, posix::Descriptor eventfd);

 private:
  static constexpr std::uint32_t kBars = 6;

  std::uint32_t config(std::uint32_t offset, unsigned size = 4);
  void size_bars();
  std::uint64_t bar_address(std::uint32_t bar);

  PciFunction& function_;
  std::array<std::uint64_t, kRegions> sizes_{};
  std::uint32_t table_ = 0;  ///< The MSI-X table's offset, with its BAR in the low three bits.
  std::vector<posix::Descriptor> triggers_;
};

}  // namespace pvrdma::sim::guest
