#include "model/pci/msix.h"

#include "model/abi/bytes.h"
#include "model/pci/config_registers.h"
#include "model/tlm/register_access.h"

namespace pvrdma {
namespace {

constexpr auto kMessageLabels =
    std::to_array<std::string_view>({"none", "response", "async", "cq"});

}  // namespace

Msix::Msix(const sc_core::sc_module_name& name, const Scope& scope)
    : sc_module(name),
      table(
          "table", [this](Payload& payload, Time at) { return on_table_access(payload, at); },
          [this](Payload& payload) { return payload.is_read() ? read(payload) : 0; }),
      requests("requests", [this](Payload& payload, Time at) { return on_request(payload, at); }),
      messages_(scope, "msix.messages"),
      mask_signal_(scope.signal("msix.mask", abi::kVectors)),
      pending_signal_(scope.signal("msix.pba", abi::kVectors)),
      message_signal_(scope.signal("msix.message", 2, kMessageLabels)) {
  SC_METHOD(on_reset);
  sensitive << reset.pos();
  dont_initialize();
}

void Msix::write(const PciSettings& settings) {
  function_masked_ = !settings.msix_enabled || settings.msix_masked;
  send_pending();
}

Time Msix::on_table_access(Payload& payload, Time at) {
  if (payload.is_read()) read(payload);
  for (std::uint32_t i = 0; payload.is_write() && i < payload.get_data_length(); i += 4) {
    write_word(static_cast<std::uint32_t>(payload.get_address()) + i,
               abi::load<std::uint32_t>(data_of(payload).subspan(i)));
  }
  table.respond(payload, tlm::TLM_OK_RESPONSE, at);
  return at;
}

Time Msix::on_request(Payload& payload, Time at) {
  const auto vector = abi::load<std::uint32_t>(data_of(payload));
  const bool raises = payload.get_address() == kMsixRaise && vector < abi::kVectors;
  const bool known = payload.is_write() && (raises || payload.get_address() == kMsixClearPending);
  if (known) {
    pending_ = raises ? pending_ | 1U << vector : 0;
    send_pending();
  }
  requests.respond(payload, known ? tlm::TLM_OK_RESPONSE : tlm::TLM_COMMAND_ERROR_RESPONSE, at);
  return at;
}

unsigned Msix::read(const Payload& payload) const {
  return read_registers(payload, [this](std::uint32_t offset) {
    if (offset < sizeof entries_) return entries_[offset / sizeof(Entry)][offset / 4 % kWords];
    return offset == kMsixPbaOffset ? pending_ : 0;
  });
}

void Msix::write_word(std::uint32_t offset, std::uint32_t value) {
  if (offset >= sizeof entries_) return;
  constexpr Entry kWritable{~3U, ~0U, ~0U, 1};
  const std::uint32_t word = offset / 4 % kWords;
  entries_[offset / sizeof(Entry)][word] = value & kWritable[word];
  send_pending();
}

std::uint32_t Msix::masks() const {
  std::uint32_t bits = 0;
  for (std::uint32_t vector = 0; vector < abi::kVectors; ++vector)
    bits |= (function_masked_ ? 1 : entries_[vector][kControl]) << vector;
  return bits;
}

void Msix::send_pending() {
  const std::uint32_t masked = masks();
  for (std::uint32_t vector = 0; vector < abi::kVectors; ++vector) {
    if (((pending_ & ~masked) >> vector & 1) == 0) continue;
    pending_ &= ~(1U << vector);
    const Entry& entry = entries_[vector];
    ++messages_;
    message_signal_.span(vector + 1, now(), now());
    dma.post(DmaPurpose::msix, std::uint64_t{entry[kAddressHigh]} << 32 | entry[kAddressLow],
             abi::bytes_of(entry[kData]));
  }
  mask_signal_.set(masked, now());
  pending_signal_.set(pending_, now());
}

void Msix::on_reset() {
  entries_.fill(kMaskedEntry);
  pending_ = 0;
  send_pending();
}

}  // namespace pvrdma
