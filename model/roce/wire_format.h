#pragma once

// Sizes and byte order shared by the encoder, the decoder and the ICRC.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "model/roce/packet.h"

namespace pvrdma::roce {

inline constexpr std::size_t kIpv4Size = 20;
inline constexpr std::size_t kGrhSize = 40;  ///< An IPv6 header has the same shape.
inline constexpr std::size_t kUdpSize = 8;
inline constexpr std::size_t kBthSize = 12;
inline constexpr std::size_t kIcrcSize = 4;

inline constexpr std::uint16_t kEtherTypeRoceV1 = 0x8915;
inline constexpr std::uint16_t kEtherTypeIpv4 = 0x0800;
inline constexpr std::uint16_t kEtherTypeIpv6 = 0x86DD;
inline constexpr std::uint8_t kProtocolUdp = 17;
inline constexpr std::uint8_t kProtocolBth = 0x1B;
inline constexpr std::uint8_t kIpv4NoOptions = 0x45;
inline constexpr std::uint16_t kDontFragment = 0x4000;

/// From the end of the Ethernet header to the BTH.
constexpr std::size_t network_size(Encapsulation encapsulation) {
  if (encapsulation == Encapsulation::v1) return kGrhSize;
  return (encapsulation == Encapsulation::ipv4 ? kIpv4Size : kGrhSize) + kUdpSize;
}

template <typename T>
constexpr T swap_bytes(T value) {
  if constexpr (sizeof value == 8) return __builtin_bswap64(value);
  if constexpr (sizeof value == 4) return __builtin_bswap32(value);
  if constexpr (sizeof value == 2) return __builtin_bswap16(value);
  return value;
}

template <typename T>
T read_big(const std::uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return swap_bytes(value);
}

template <typename T>
void write_big(std::uint8_t* at, T value) {
  value = swap_bytes(value);
  std::memcpy(at, &value, sizeof value);
}

/// The ones' complement sum of an IPv4 header: 0xFFFF if its checksum is right.
inline std::uint16_t ipv4_sum(const std::uint8_t* header) {
  // Wider words give the same sum once their carries are folded in (RFC 1071).
  const auto word = [header](std::size_t at) {
    return std::uint64_t{read_big<std::uint32_t>(header + at)};
  };
  std::uint64_t sum = word(0) + word(4) + word(8) + word(12) + word(16);
  sum = (sum & 0xFFFF) + (sum >> 16);
  sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<std::uint16_t>(sum + (sum >> 16));
}

}  // namespace pvrdma::roce
