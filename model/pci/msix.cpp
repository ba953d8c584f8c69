#include "model/pci/msix.h"

#include "model/abi/bytes.h"

namespace pvrdma {
namespace {

constexpr auto kMessageLabels =
    std::to_array<std::string_view>({"none", "response", "async", "cq"});

}  // namespace

Msix::Msix(const sc_core::sc_module_name& name, const Scope& scope, const ConfigSpace& config,
           DmaEngine& dma)
    : sc_module(name),
      config_(config),
      dma_(dma),
      messages_(scope, "msix.messages"),
      mask_signal_(scope.signal("msix.mask", abi::kVectors)),
      pending_signal_(scope.signal("msix.pba", abi::kVectors)),
      message_signal_(scope.signal("msix.message", 2, kMessageLabels)) {}

std::uint32_t Msix::read(std::uint32_t offset) const {
  if (offset < sizeof table_) return table_[offset / sizeof(Entry)][offset / 4 % kWords];
  return offset == kMsixPbaOffset ? pending_ : 0;
}

void Msix::write(std::uint32_t offset, std::uint32_t value) {
  if (offset >= sizeof table_) return;
  constexpr Entry kWritable{~3U, ~0U, ~0U, 1};
  const std::uint32_t word = offset / 4 % kWords;
  table_[offset / sizeof(Entry)][word] = value & kWritable[word];
  send_pending();
}

void Msix::raise(abi::Vector vector) {
  pending_ |= 1U << static_cast<std::uint32_t>(vector);
  send_pending();
}

std::uint32_t Msix::masks() const {
  const bool all = !config_.msix_enabled() || config_.msix_masked();
  std::uint32_t bits = 0;
  for (std::uint32_t vector = 0; vector < abi::kVectors; ++vector)
    bits |= (all ? 1 : table_[vector][kControl]) << vector;
  return bits;
}

void Msix::send_pending() {
  const std::uint32_t masked = masks();
  for (std::uint32_t vector = 0; vector < abi::kVectors; ++vector) {
    if (((pending_ & ~masked) >> vector & 1) == 0) continue;
    pending_ &= ~(1U << vector);
    const Entry& entry = table_[vector];
    ++messages_;
    message_signal_.span(vector + 1, now(), now());
    dma_.post(DmaPurpose::msix, std::uint64_t{entry[kAddressHigh]} << 32 | entry[kAddressLow],
              abi::bytes_of(entry[kData]));
  }
  mask_signal_.set(masked, now());
  pending_signal_.set(pending_, now());
}

void Msix::clear_pending() {
  pending_ = 0;
  send_pending();
}

void Msix::reset() {
  table_.fill(kMaskedEntry);
  clear_pending();
}

}  // namespace pvrdma
