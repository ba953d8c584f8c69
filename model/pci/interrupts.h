#pragma once

#include <cstdint>
#include <functional>

#include "model/abi/registers.h"
#include "model/core/scope.h"
#include "model/pci/config_space.h"
#include "model/pci/msix.h"

namespace pvrdma {

/// IMR and ICR: a cause waits while it is masked, then goes to MSI-X or to the INTx line.
class Interrupts {
 public:
  Interrupts(const Scope& scope, ConfigSpace& config, Msix& msix,
             std::function<void(bool)> drive_intx);

  void raise(abi::Vector vector);
  std::uint32_t mask() const { return mask_; }
  void set_mask(std::uint32_t mask);
  /// A read of ICR, which clears it.
  std::uint32_t take_cause();
  /// Configuration space has changed.
  void update();
  void reset();

 private:
  /// Linux's INTx handler drops a cause that has any other bit.
  static constexpr std::uint32_t kIntxCauses = 1U
                                               << static_cast<std::uint32_t>(abi::Vector::response);

  ConfigSpace& config_;
  Msix& msix_;
  std::function<void(bool)> drive_intx_;
  std::uint32_t mask_ = ~0U;
  std::uint32_t causes_ = 0;
  bool intx_ = false;
  Signal mask_signal_;
  Signal cause_signal_;
  Signal intx_signal_;
};

}  // namespace pvrdma
