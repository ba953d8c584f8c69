#include "model/cmd/interrupts.h"

#include "model/abi/bytes.h"
#include "model/sockets.h"

namespace pvrdma {

Interrupts::Interrupts(const Scope& scope)
    : mask_signal_(scope.signal("interrupt.imr", abi::kVectors)),
      cause_signal_(scope.signal("interrupt.causes", abi::kVectors)) {}

void Interrupts::write(const abi::Vector& cause) {
  causes_ |= 1U << static_cast<std::uint32_t>(cause);
  update();
}

void Interrupts::set_mask(std::uint32_t mask) {
  mask_ = mask;
  update();
}

std::uint32_t Interrupts::take_cause() {
  const std::uint32_t taken = cause();
  causes_ &= ~taken;
  update();
  return taken;
}

void Interrupts::set_msix_enabled(bool enabled) {
  msix_enabled_ = enabled;
  update();
}

void Interrupts::update() {
  for (std::uint32_t vector = 0; msix_enabled_ && vector < abi::kVectors; ++vector) {
    if (((causes_ & ~mask_) >> vector & 1) == 0) continue;
    causes_ &= ~(1U << vector);
    request(kMsixRaise, vector);
  }
  intx_pending.write(cause() != 0);
  mask_signal_.set(mask_ % (1U << abi::kVectors), now());
  cause_signal_.set(causes_, now());
}

void Interrupts::request(std::uint64_t address, std::uint32_t data) {
  msix.send(*Transaction::make(tlm::TLM_WRITE_COMMAND, address, abi::bytes_of(data)), now());
}

void Interrupts::reset() {
  causes_ = 0;
  request(kMsixClearPending, 0);
  set_mask(~0U);
}

}  // namespace pvrdma
