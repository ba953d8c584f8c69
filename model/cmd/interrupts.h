#pragma once

#include <cstdint>
#include <tlm>

#include "model/abi/registers.h"
#include "model/core/scope.h"
#include "model/tlm/initiator_port.h"

namespace pvrdma {

/// IMR and ICR: a cause waits while it is masked, then goes to MSI-X or to the INTx line.
/// It listens for causes.
class Interrupts : public tlm::tlm_analysis_if<abi::Vector> {
 public:
  InitiatorPort msix{"msix"};
  tlm::tlm_analysis_port<bool> intx_pending{"intx_pending"};

  explicit Interrupts(const Scope& scope);

  void write(const abi::Vector& cause) override;
  std::uint32_t mask() const { return mask_; }
  void set_mask(std::uint32_t mask);
  /// What ICR holds.
  std::uint32_t cause() const { return causes_ & ~mask_ & kIntxCauses; }
  /// A read of ICR, which clears it.
  std::uint32_t take_cause();
  void set_msix_enabled(bool enabled);
  void reset();

 private:
  /// Linux's INTx handler drops a cause that has any other bit.
  static constexpr std::uint32_t kIntxCauses = 1U
                                               << static_cast<std::uint32_t>(abi::Vector::response);

  void update();
  void request(std::uint64_t address, std::uint32_t data);

  bool msix_enabled_ = false;
  std::uint32_t mask_ = ~0U;
  std::uint32_t causes_ = 0;
  Signal mask_signal_;
  Signal cause_signal_;
};

}  // namespace pvrdma
