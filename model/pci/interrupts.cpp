#include "model/pci/interrupts.h"

#include <utility>

namespace pvrdma {

Interrupts::Interrupts(const Scope& scope, ConfigSpace& config, Msix& msix,
                       std::function<void(bool)> drive_intx)
    : config_(config),
      msix_(msix),
      drive_intx_(std::move(drive_intx)),
      mask_signal_(scope.signal("interrupt.imr", abi::kVectors)),
      cause_signal_(scope.signal("interrupt.causes", abi::kVectors)),
      intx_signal_(scope.signal("interrupt.intx", 1)) {}

void Interrupts::raise(abi::Vector vector) {
  causes_ |= 1U << static_cast<std::uint32_t>(vector);
  update();
}

void Interrupts::set_mask(std::uint32_t mask) {
  mask_ = mask;
  update();
}

std::uint32_t Interrupts::take_cause() {
  const std::uint32_t cause = causes_ & ~mask_ & kIntxCauses;
  causes_ &= ~cause;
  update();
  return cause;
}

void Interrupts::update() {
  if (config_.msix_enabled()) {
    for (std::uint32_t vector = 0; vector < abi::kVectors; ++vector) {
      if (((causes_ & ~mask_) >> vector & 1) == 0) continue;
      causes_ &= ~(1U << vector);
      msix_.raise(static_cast<abi::Vector>(vector));
    }
  }
  const bool pending = (causes_ & ~mask_ & kIntxCauses) != 0;
  config_.set_interrupt_status(pending);
  const bool level = pending && !config_.intx_disabled();
  if (std::exchange(intx_, level) != level) drive_intx_(level);
  mask_signal_.set(mask_ % (1U << abi::kVectors), now());
  cause_signal_.set(causes_, now());
  intx_signal_.set(level, now());
}

void Interrupts::reset() {
  causes_ = 0;
  msix_.clear_pending();
  set_mask(~0U);
}

}  // namespace pvrdma
