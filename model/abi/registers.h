#pragma once

// The PCI identity, BAR1 registers and BAR2 doorbells.

#include <bit>
#include <cstdint>

namespace pvrdma::abi {

static_assert(std::endian::native == std::endian::little, "structures are copied as they are");

inline constexpr std::uint32_t kPageShift = 12;
inline constexpr std::uint32_t kPageSize = 1U << kPageShift;
/// Entries in a page directory, and in each of its tables.
inline constexpr std::uint32_t kTableEntries = 512;
inline constexpr std::uint32_t kMaxDirectoryPages = kTableEntries * kTableEntries;

inline constexpr std::uint16_t kVendorId = 0x15AD;
inline constexpr std::uint16_t kDeviceId = 0x0820;
inline constexpr std::uint8_t kRevisionId = 1;

inline constexpr unsigned kMsixBar = 0;
inline constexpr unsigned kRegisterBar = 1;
inline constexpr unsigned kUarBar = 2;

inline constexpr std::uint32_t kRoceV1Version = 17;
inline constexpr std::uint32_t kRoceV2Version = 18;
inline constexpr std::uint32_t kPpn64Version = 19;
inline constexpr std::uint32_t kQpHandleVersion = 20;

enum class Register : std::uint32_t {
  version = 0x00,
  dsr_low = 0x04,
  dsr_high = 0x08,
  ctl = 0x0C,
  request = 0x10,
  err = 0x14,
  icr = 0x18,
  imr = 0x1C,
  mac_low = 0x20,
  mac_high = 0x24,
};

enum class Control : std::uint32_t { activate, unquiesce, reset };

/// An MSI-X vector, and the number of its bit in ICR and IMR.
enum class Vector : std::uint32_t { response, async, cq };
inline constexpr unsigned kVectors = 3;

inline constexpr std::uint32_t kUarHandleMask = 0x00FFFFFF;
inline constexpr std::uint32_t kUarQpOffset = 0;
inline constexpr std::uint32_t kUarQpSend = 1U << 30;
inline constexpr std::uint32_t kUarQpRecv = 1U << 31;
inline constexpr std::uint32_t kUarCqOffset = 4;
inline constexpr std::uint32_t kUarCqArmSolicited = 1U << 29;
inline constexpr std::uint32_t kUarCqArm = 1U << 30;
inline constexpr std::uint32_t kUarCqPoll = 1U << 31;
inline constexpr std::uint32_t kUarSrqOffset = 8;
inline constexpr std::uint32_t kUarSrqRecv = 1U << 30;

}  // namespace pvrdma::abi
