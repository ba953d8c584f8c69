#include "sim/host/pci_function.h"

#include <linux/pci_regs.h>

#include <bit>

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLowWindow = 0xC000'0000;
constexpr std::uint64_t kHighWindow = 0x80'0000'0000;

/// The field that stands for 128 << n bytes.
std::uint32_t size_code(std::uint64_t bytes) {
  return static_cast<std::uint32_t>(std::countr_zero(bytes / 128));
}

}  // namespace

void PciFunction::enumerate() {
  change_bits(PCI_COMMAND, PCI_COMMAND_MEMORY, 0);
  place_bars();
  set_payload_sizes();
  change_bits(PCI_COMMAND, PCI_COMMAND_MEMORY, PCI_COMMAND_MEMORY);
  set_bus_master(true);
}

void PciFunction::place_bars() {
  const auto probe = [this](std::uint32_t offset) -> std::uint64_t {
    port_.write_config(offset, ~0U);
    return port_.read_config(offset);
  };
  std::uint64_t next_low = kLowWindow;
  std::uint64_t next_high = kHighWindow;
  bars_ = {};
  for (unsigned index = 0; index < bars_.size(); ++index) {
    const std::uint32_t offset = PCI_BASE_ADDRESS_0 + 4 * index;
    const std::uint64_t low = probe(offset);
    if (low == 0 || (low & PCI_BASE_ADDRESS_SPACE_IO) != 0) continue;
    const bool wide = (low & PCI_BASE_ADDRESS_MEM_TYPE_64) != 0;
    const std::uint64_t high = wide ? probe(offset + 4) : ~0U;

    Bar& bar = bars_[index];
    bar.size = ~(high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK)) + 1;
    std::uint64_t& next = wide ? next_high : next_low;
    bar.base = (next + bar.size - 1) & ~(bar.size - 1);
    next = bar.base + bar.size;
    port_.write_config(offset, static_cast<std::uint32_t>(bar.base));
    if (wide) {
      port_.write_config(offset + 4, static_cast<std::uint32_t>(bar.base >> 32));
      ++index;
    }
  }
}

void PciFunction::set_payload_sizes() {
  const std::uint32_t express = find_capability(PCI_CAP_ID_EXP);
  if (express == 0) return;
  change_bits(express + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_PAYLOAD | PCI_EXP_DEVCTL_READRQ,
              size_code(params_.mps) << 5 | size_code(params_.mrrs) << 12);
}

void PciFunction::set_bus_master(bool on) {
  change_bits(PCI_COMMAND, PCI_COMMAND_MASTER, on ? PCI_COMMAND_MASTER : 0);
}

std::uint32_t PciFunction::find_capability(std::uint8_t id) {
  std::uint32_t offset = port_.read_config(PCI_CAPABILITY_LIST, 1);
  for (int left = 48; left > 0 && offset >= PCI_STD_HEADER_SIZEOF; --left) {
    const std::uint32_t header = port_.read_config(offset, 2);
    if ((header & 0xFF) == id) return offset;
    offset = header >> 8 & 0xFC;
  }
  return 0;
}

bool PciFunction::enable_msix(unsigned vectors) {
  const std::uint32_t msix = find_capability(PCI_CAP_ID_MSIX);
  if (msix == 0) return false;
  const std::uint32_t flags = port_.read_config(msix + PCI_MSIX_FLAGS, 2);
  if ((flags & PCI_MSIX_FLAGS_QSIZE) + 1 < vectors) return false;
  const std::uint32_t table = port_.read_config(msix + PCI_MSIX_TABLE);
  msix_table_ = bar(table & PCI_MSIX_TABLE_BIR).base + (table & PCI_MSIX_TABLE_OFFSET);

  port_.write_config(msix + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL, 2);
  for (unsigned vector = 0; vector < vectors; ++vector) {
    const std::uint64_t entry = msix_table_ + std::uint64_t{vector} * PCI_MSIX_ENTRY_SIZE;
    port_.write(entry + PCI_MSIX_ENTRY_LOWER_ADDR, kMsiAddress);
    port_.write(entry + PCI_MSIX_ENTRY_UPPER_ADDR, 0);
    port_.write(entry + PCI_MSIX_ENTRY_DATA, vector);
    mask_vector(vector, false);
  }
  port_.write_config(msix + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE, 2);
  return true;
}

void PciFunction::disable_msix() {
  if (const std::uint32_t msix = find_capability(PCI_CAP_ID_MSIX)) {
    port_.write_config(msix + PCI_MSIX_FLAGS, 0, 2);
  }
}

void PciFunction::mask_vector(unsigned vector, bool masked) {
  port_.write(
      msix_table_ + std::uint64_t{vector} * PCI_MSIX_ENTRY_SIZE + PCI_MSIX_ENTRY_VECTOR_CTRL,
      masked ? PCI_MSIX_ENTRY_CTRL_MASKBIT : 0);
}

void PciFunction::change_bits(std::uint32_t offset, std::uint32_t mask, std::uint32_t bits) {
  port_.write_config(offset, (port_.read_config(offset, 2) & ~mask) | bits, 2);
}

}  // namespace pvrdma::sim
