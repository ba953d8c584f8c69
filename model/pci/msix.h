#pragma once

#include <array>
#include <cstdint>
#include <systemc>

#include "model/abi/registers.h"
#include "model/core/scope.h"
#include "model/dma/dma_engine.h"
#include "model/pci/config_space.h"

namespace pvrdma {

/// The MSI-X table and pending bits of BAR0. A message is a DMA write behind all earlier ones.
class Msix : public sc_core::sc_module {
 public:
  Msix(const sc_core::sc_module_name& name, const Scope& scope, const ConfigSpace& config,
       DmaEngine& dma);

  std::uint32_t read(std::uint32_t offset) const;
  void write(std::uint32_t offset, std::uint32_t value);
  void raise(abi::Vector vector);
  /// Sends what is pending and no longer masked.
  void send_pending();
  void clear_pending();
  void reset();

 private:
  enum Word : std::uint8_t { kAddressLow, kAddressHigh, kData, kControl, kWords };
  using Entry = std::array<std::uint32_t, kWords>;
  static constexpr Entry kMaskedEntry{0, 0, 0, 1};

  std::uint32_t masks() const;

  const ConfigSpace& config_;
  DmaEngine& dma_;
  std::array<Entry, abi::kVectors> table_{kMaskedEntry, kMaskedEntry, kMaskedEntry};
  std::uint32_t pending_ = 0;
  Count messages_;
  Signal mask_signal_;
  Signal pending_signal_;
  Signal message_signal_;
};

}  // namespace pvrdma
