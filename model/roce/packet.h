#pragma once

// RoCE v1 and v2 frames, without the FCS.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "model/roce/opcode.h"
#include "model/roce/psn.h"

namespace pvrdma::roce {

using Mac = std::array<std::uint8_t, 6>;
using Gid = std::array<std::uint8_t, 16>;

inline constexpr std::uint16_t kUdpPort = 4791;
inline constexpr std::size_t kEthernetHeaderSize = 14;
inline constexpr std::uint32_t kMaxMtu = 4096;

/// Numbered as a CQE's `network_hdr_type`.
enum class Encapsulation : std::uint8_t { v1, ipv4, ipv6 };

/// Everything in front of the BTH. An IPv4 address is the GID ::ffff:a.b.c.d.
struct Route {
  Encapsulation encapsulation = Encapsulation::ipv4;
  Mac source_mac{};
  Mac destination_mac{};
  Gid source{};
  Gid destination{};
  std::uint8_t traffic_class = 0;
  std::uint8_t hop_limit = 64;
  std::uint16_t source_port = 0;
  std::uint16_t ipv4_id = 0;
  std::uint32_t flow_label = 0;
};

/// For a packet's addresses, since operator== of an array is a call to memcmp.
template <std::size_t kSize>
bool same(const std::array<std::uint8_t, kSize>& one,
          const std::array<std::uint8_t, kSize>& other) {
  return std::memcmp(one.data(), other.data(), kSize) == 0;
}

bool is_ipv4(const Gid& gid);

/// The BTH and the extension headers. Only the fields that the opcode has are used.
struct Headers {
  Opcode opcode = Opcode::acknowledge;
  bool solicited = false;
  bool migrated = false;
  bool ack_request = false;
  std::uint16_t pkey = 0xFFFF;
  std::uint8_t syndrome = 0;
  std::uint32_t dest_qpn = 0;
  Psn psn;
  Psn msn;
  std::uint32_t rkey = 0;
  std::uint64_t address = 0;
  std::uint32_t length = 0;
  /// The immediate as it lies in memory, or the rkey to invalidate as a number.
  std::uint32_t immediate = 0;
  std::uint64_t swap_or_add = 0;  ///< In an atomic ACK, the old value.
  std::uint64_t compare = 0;
  std::uint32_t qkey = 0;
  std::uint32_t source_qpn = 0;
};

struct Packet {
  Route route;
  Headers headers;
  std::span<const std::uint8_t> payload;  ///< Inside the frame that was decoded.
};

/// Where the payload starts in a frame.
std::size_t payload_offset(Encapsulation encapsulation, Opcode opcode);
/// Without Ethernet's padding of short frames.
std::size_t frame_size(Encapsulation encapsulation, Opcode opcode, std::size_t payload_size);

/// Writes the headers and pad of a frame of frame_size() bytes. Then copy the payload, and seal.
void encode_headers(const Route& route, const Headers& headers, std::size_t payload_size,
                    std::span<std::uint8_t> frame);
/// The same for a frame that ends with its headers, and only stands for the rest.
void encode_hollow(const Route& route, const Headers& headers, std::size_t payload_size,
                   std::span<std::uint8_t> frame);
/// What stands in for the payload of any such frame. Its bytes mean nothing.
inline std::span<std::uint8_t> absent_payload() {
  static std::array<std::uint8_t, kMaxMtu> bytes{};
  return bytes;
}
/// Writes the ICRC into the last four bytes.
void seal(Encapsulation encapsulation, std::span<std::uint8_t> frame);

enum class DecodeError : std::uint8_t {
  none,
  not_roce,
  truncated,
  bad_ip_header,
  bad_length,
  bad_icrc,
  bad_version
};

/// Says which field is wrong, and what it should be.
std::string_view describe(DecodeError error);

/// An unknown opcode decodes, with everything after the BTH as its payload.
DecodeError decode(std::span<const std::uint8_t> frame, Packet& packet);

/// Of a frame of `size` bytes, which has only these and so no ICRC to check.
DecodeError decode_hollow(std::span<const std::uint8_t> headers, std::size_t size, Packet& packet);
/// By its opcode alone, with none of the checks of decode().
bool is_read_response(std::span<const std::uint8_t> frame);

}  // namespace pvrdma::roce
