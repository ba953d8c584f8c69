#pragma once

#include <array>
#include <cstdint>
#include <systemc>

#include "model/abi/registers.h"
#include "model/core/scope.h"
#include "model/dma/dma_port.h"
#include "model/sockets.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// The MSI-X table and pending bits. A message is a DMA write behind all earlier ones.
class Msix : public sc_core::sc_module, public PciSettingsListener {
 public:
  TargetPort table;     ///< BAR0.
  TargetPort requests;  ///< Takes kMsixRaise and kMsixClearPending.
  DmaPort dma;
  sc_core::sc_in<bool> reset{"reset"};

  SC_HAS_PROCESS(Msix);
  Msix(const sc_core::sc_module_name& name, const Scope& scope);

  void write(const PciSettings& settings) override;

 private:
  enum Word : std::uint8_t { kAddressLow, kAddressHigh, kData, kControl, kWords };
  using Entry = std::array<std::uint32_t, kWords>;
  static constexpr Entry kMaskedEntry{0, 0, 0, 1};

  Time on_table_access(Payload& payload, Time at);
  Time on_request(Payload& payload, Time at);
  unsigned read(const Payload& payload) const;
  void write_word(std::uint32_t offset, std::uint32_t value);
  std::uint32_t masks() const;
  /// Sends what is pending and not masked.
  void send_pending();
  void on_reset();

  bool function_masked_ = true;
  std::array<Entry, abi::kVectors> entries_{kMaskedEntry, kMaskedEntry, kMaskedEntry};
  std::uint32_t pending_ = 0;
  Count messages_;
  Signal mask_signal_;
  Signal pending_signal_;
  Signal message_signal_;
};

}  // namespace pvrdma
