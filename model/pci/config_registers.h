#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/pci/pcie_link.h"
#include "model/sockets.h"

namespace pvrdma {

inline constexpr std::uint32_t kMsixBarSize = 0x4000;
inline constexpr std::uint32_t kMsixPbaOffset = 0x2000;
inline constexpr std::uint32_t kRegisterBarSize = 0x1000;

/// A type 0 header with an MSI-X and a PCI Express capability.
class ConfigRegisters {
 public:
  static constexpr std::uint32_t kSize = 4096;

  ConfigRegisters(std::uint64_t uar_bar_size, const PcieLink& link);

  /// The access must lie inside kSize.
  void read(std::uint32_t offset, std::span<std::uint8_t> bytes) const;
  void write(std::uint32_t offset, std::span<const std::uint8_t> bytes);
  void reset() { *this = ConfigRegisters(uar_bar_size_, link_); }

  PciSettings settings() const;
  bool intx_disabled() const;
  void set_interrupt_status(bool pending);

 private:
  static constexpr std::uint32_t kImplemented = 256;

  std::uint32_t dword(std::uint32_t offset) const;
  void define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable);

  std::uint64_t uar_bar_size_;
  PcieLink link_;
  std::array<std::uint8_t, kImplemented> values_{};
  std::array<std::uint8_t, kImplemented> writable_{};
};

}  // namespace pvrdma
