#include "model/pci/config_registers.h"

#include <algorithm>

#include "model/abi/bytes.h"
#include "model/abi/registers.h"

namespace pvrdma {
namespace {

constexpr std::uint32_t kCommandStatus = 0x04;
constexpr std::uint32_t kMemoryEnable = 1U << 1;
constexpr std::uint32_t kBusMaster = 1U << 2;
constexpr std::uint32_t kIntxDisable = 1U << 10;
constexpr std::uint32_t kInterruptStatus = 1U << 19;
constexpr std::uint32_t kHasCapabilities = 1U << 20;

constexpr std::uint32_t kBar0 = 0x10;
constexpr std::uint32_t kBar1 = 0x14;
constexpr std::uint32_t kBar2 = 0x18;
constexpr std::uint32_t kBar64Bit = 0x4;
constexpr std::uint32_t kBarAddress = ~0xFU;

constexpr std::uint32_t kMsixCapability = 0x40;
constexpr std::uint32_t kMsixFunctionMask = 1U << 30;
constexpr std::uint32_t kMsixEnable = 1U << 31;

constexpr std::uint32_t kExpressCapability = 0x50;
constexpr std::uint32_t kDeviceControl = kExpressCapability + 8;
constexpr std::uint32_t kMrrsShift = 12;
constexpr std::uint32_t kLinkCapabilities = kExpressCapability + 0x0C;
constexpr std::uint32_t kLinkControlStatus = kExpressCapability + 0x10;
constexpr std::uint32_t kLinkCapabilities2 = kExpressCapability + 0x2C;
constexpr std::uint32_t kLinkControl2 = kExpressCapability + 0x30;

}  // namespace

ConfigRegisters::ConfigRegisters(std::uint64_t uar_bar_size, const PcieLink& link)
    : uar_bar_size_(uar_bar_size), link_(link) {
  constexpr std::uint32_t kIdentity = std::uint32_t{abi::kDeviceId} << 16 | abi::kVendorId;
  constexpr std::uint32_t kInfinibandController = 0x020700;
  constexpr std::uint32_t kPinA = 1;
  define(0x00, kIdentity, 0);
  define(kCommandStatus, kHasCapabilities, kMemoryEnable | kBusMaster | kIntxDisable);
  define(0x08, kInfinibandController << 8 | abi::kRevisionId, 0);
  define(0x0C, 0, 0xFF);  // Cache line size.
  define(kBar0, 0, ~(kMsixBarSize - 1));
  define(kBar1, 0, ~(kRegisterBarSize - 1));
  define(kBar2, kBar64Bit, static_cast<std::uint32_t>(~(uar_bar_size - 1)));
  define(kBar2 + 4, 0, ~0U);
  define(0x2C, kIdentity, 0);  // Subsystem.
  define(0x34, kMsixCapability, 0);
  define(0x3C, kPinA << 8, 0xFF);

  constexpr std::uint32_t kMsixId = 0x11;
  define(kMsixCapability, (abi::kVectors - 1) << 16 | kExpressCapability << 8 | kMsixId,
         kMsixEnable | kMsixFunctionMask);
  define(kMsixCapability + 4, abi::kMsixBar, 0);
  define(kMsixCapability + 8, kMsixPbaOffset | abi::kMsixBar, 0);

  constexpr std::uint32_t kExpressId = 0x10;
  constexpr std::uint32_t kVersion2Endpoint = 2;
  constexpr std::uint32_t kPayloadsTo4096 = 5;
  constexpr std::uint32_t kMrrs512 = 2;
  define(kExpressCapability, kVersion2Endpoint << 16 | kExpressId, 0);
  define(kExpressCapability + 4, kPayloadsTo4096, 0);
  define(kDeviceControl, kMrrs512 << kMrrsShift, 0x7FFF);

  const std::uint32_t width_and_speed = link.lanes << 4 | link.generation;
  const std::uint32_t supported_speeds = (1U << link.generation) - 1;
  define(kLinkCapabilities, width_and_speed, 0);
  define(kLinkControlStatus, width_and_speed << 16, 0);
  define(kLinkCapabilities2, supported_speeds << 1, 0);
  define(kLinkControl2, link.generation, 0);
}

void ConfigRegisters::define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable) {
  std::ranges::copy(abi::bytes_of(value), &values_[offset]);
  std::ranges::copy(abi::bytes_of(writable), &writable_[offset]);
}

std::uint32_t ConfigRegisters::dword(std::uint32_t offset) const {
  return abi::load<std::uint32_t>(std::span(values_).subspan(offset));
}

void ConfigRegisters::read(std::uint32_t offset, std::span<std::uint8_t> bytes) const {
  for (std::uint8_t& byte : bytes) {
    byte = offset < kImplemented ? values_[offset] : 0;
    ++offset;
  }
}

void ConfigRegisters::write(std::uint32_t offset, std::span<const std::uint8_t> bytes) {
  for (const std::uint8_t byte : bytes) {
    if (offset >= kImplemented) return;
    values_[offset] = static_cast<std::uint8_t>((values_[offset] & ~writable_[offset]) |
                                                (byte & writable_[offset]));
    ++offset;
  }
}

PciSettings ConfigRegisters::settings() const {
  PciSettings settings;
  settings.bus_master = (dword(kCommandStatus) & kBusMaster) != 0;
  settings.msix_enabled = (dword(kMsixCapability) & kMsixEnable) != 0;
  settings.msix_masked = (dword(kMsixCapability) & kMsixFunctionMask) != 0;
  settings.max_read_request =
      std::min(128U << (dword(kDeviceControl) >> kMrrsShift & 7), kMaxDmaBurst);
  if ((dword(kCommandStatus) & kMemoryEnable) != 0) {
    settings.bars = {
        {{dword(kBar0) & kBarAddress, kMsixBarSize},
         {dword(kBar1) & kBarAddress, kRegisterBarSize},
         {std::uint64_t{dword(kBar2 + 4)} << 32 | (dword(kBar2) & kBarAddress), uar_bar_size_}}};
  }
  return settings;
}

bool ConfigRegisters::intx_disabled() const { return (dword(kCommandStatus) & kIntxDisable) != 0; }

void ConfigRegisters::set_interrupt_status(bool pending) {
  const std::uint32_t value =
      (dword(kCommandStatus) & ~kInterruptStatus) | (pending ? kInterruptStatus : 0);
  std::ranges::copy(abi::bytes_of(value), &values_[kCommandStatus]);
}

}  // namespace pvrdma
