#pragma once

#include <array>
#include <cstdint>

#include "sim/host/machine.h"

namespace pvrdma::sim {

/// What firmware and the PCI core do for a function: find it, place its BARs, set up MSI-X.
class PciFunction {
 public:
  struct Bar {
    std::uint64_t base = 0;
    std::uint64_t size = 0;  ///< Zero if it is absent or not a memory BAR.
  };

  explicit PciFunction(Machine& machine) : port_(machine.port), params_(machine.params.pcie) {}

  /// Sizes and places the BARs, sets MPS and MRRS, and turns on decoding and bus mastering.
  void enumerate();
  void set_bus_master(bool on);
  /// The data of each message is its vector. False if the function has too few.
  bool enable_msix(unsigned vectors);
  void disable_msix();
  void mask_vector(unsigned vector, bool masked);

  const Bar& bar(unsigned index) const { return bars_.at(index); }
  /// The offset of a capability, or zero.
  std::uint32_t find_capability(std::uint8_t id);

 private:
  void place_bars();
  void set_payload_sizes();
  void change_bits(std::uint32_t offset, std::uint32_t mask, std::uint32_t bits);

  MmioPort& port_;
  const PcieParams& params_;
  std::array<Bar, 6> bars_;
  std::uint64_t msix_table_ = 0;
};

}  // namespace pvrdma::sim
