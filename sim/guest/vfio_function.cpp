#include "sim/guest/vfio_function.h"

#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "model/abi/bytes.h"

namespace pvrdma::sim::guest {

VfioFunction::VfioFunction(PciFunction& function) : function_(function) {
  size_bars();
  sizes_[VFIO_PCI_CONFIG_REGION_INDEX] = PCI_CFG_SPACE_EXP_SIZE;
  for (std::uint32_t at = config(PCI_CAPABILITY_LIST, 1); at != 0; at = config(at + 1, 1)) {
    if (config(at, 1) != PCI_CAP_ID_MSIX) continue;
    triggers_.resize((config(at + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_QSIZE) + 1);
    table_ = config(at + PCI_MSIX_TABLE);
  }
  function.on_message = [this](std::uint64_t /*address*/, std::uint32_t vector) {
    if (vector < vectors() && triggers_[vector]) eventfd_write(triggers_[vector].get(), 1);
  };
}

std::uint32_t VfioFunction::config(std::uint32_t offset, unsigned size) {
  return static_cast<std::uint32_t>(function_.read(PciFunction::Space::config, offset, size));
}

void VfioFunction::size_bars() {
  for (std::uint32_t bar = 0; bar < kBars; ++bar) {
    const std::uint32_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;
    function_.write(PciFunction::Space::config, offset, 4, ~0U);
    const std::uint32_t mask = config(offset);
    function_.write(PciFunction::Space::config, offset, 4, 0);
    sizes_[bar] = static_cast<std::uint32_t>(~(mask & PCI_BASE_ADDRESS_MEM_MASK) + 1);
    if ((mask & PCI_BASE_ADDRESS_MEM_TYPE_64) != 0) ++bar;
  }
}

std::uint64_t VfioFunction::bar_address(std::uint32_t bar) {
  const std::uint32_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;
  const std::uint32_t low = config(offset);
  const std::uint64_t high = (low & PCI_BASE_ADDRESS_MEM_TYPE_64) != 0 ? config(offset + 4) : 0;
  return high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK);
}

std::uint64_t VfioFunction::region_size(std::uint32_t region) const {
  return region < kRegions ? sizes_[region] : 0;
}

bool VfioFunction::access(bool is_write, std::uint32_t region, std::uint64_t offset,
                          std::span<std::uint8_t> bytes) {
  const std::uint64_t size = region_size(region);
  if (offset >= size || bytes.size() > size - offset) return false;
  const bool is_bar = region < kBars;
  const auto space = is_bar ? PciFunction::Space::memory : PciFunction::Space::config;
  const std::uint64_t start = (is_bar ? bar_address(region) : 0) + offset;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    const auto piece = bytes.subspan(at, std::min(sizeof(std::uint64_t), bytes.size() - at));
    const auto length = static_cast<unsigned>(piece.size());
    if (is_write) {
      function_.write(space, start + at, length, abi::load<std::uint64_t>(piece));
    } else {
      const std::uint64_t value = function_.read(space, start + at, length);
      std::memcpy(piece.data(), &value, length);
    }
  }
  return true;
}

void VfioFunction::set_trigger(std::uint32_t vector, posix::Descriptor eventfd) {
  const std::uint32_t masked = eventfd ? 0 : PCI_MSIX_ENTRY_CTRL_MASKBIT;
  if (!eventfd && !triggers_.at(vector)) return;
  triggers_.at(vector) = std::move(eventfd);
  // The table is out of reach while memory decoding is off, and a reset has masked it then.
  if ((config(PCI_COMMAND, 2) & PCI_COMMAND_MEMORY) == 0) return;
  auto entry = std::bit_cast<std::array<std::uint8_t, PCI_MSIX_ENTRY_SIZE>>(
      std::array<std::uint32_t, 4>{kMessageWindow, 0, vector, masked});
  access(true, table_ & PCI_MSIX_TABLE_BIR,
         (table_ & PCI_MSIX_TABLE_OFFSET) + vector * entry.size(), entry);
}

}  // namespace pvrdma::sim::guest
