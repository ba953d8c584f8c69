#include <algorithm>
#include <cstring>

#include "model/roce/icrc.h"
#include "model/roce/packet.h"
#include "model/roce/wire_format.h"

namespace pvrdma::roce {
namespace {

class Writer {
 public:
  explicit Writer(std::uint8_t* at) : at_(at) {}

  template <typename T>
  void big(auto value) {
    write_big(at_, static_cast<T>(value));
    at_ += sizeof(T);
  }
  void raw(const void* bytes, std::size_t size) {
    std::memcpy(at_, bytes, size);
    at_ += size;
  }
  std::uint8_t* position() const { return at_; }

 private:
  std::uint8_t* at_;
};

constexpr std::size_t pad_of(std::size_t payload_size) { return (4 - payload_size % 4) % 4; }

void write_ipv4(Writer& out, const Route& route, std::size_t total_size) {
  out.big<std::uint16_t>(kEtherTypeIpv4);
  std::uint8_t* header = out.position();
  out.big<std::uint8_t>(kIpv4NoOptions);
  out.big<std::uint8_t>(route.traffic_class);
  out.big<std::uint16_t>(total_size);
  out.big<std::uint16_t>(route.ipv4_id);
  out.big<std::uint16_t>(kDontFragment);
  out.big<std::uint8_t>(route.hop_limit);
  out.big<std::uint8_t>(kProtocolUdp);
  out.big<std::uint16_t>(0);
  out.raw(&route.source[12], 4);
  out.raw(&route.destination[12], 4);
  write_big(header + 10, static_cast<std::uint16_t>(~ipv4_sum(header)));
}

void write_grh(Writer& out, const Route& route, std::size_t total_size) {
  const bool v1 = route.encapsulation == Encapsulation::v1;
  out.big<std::uint16_t>(v1 ? kEtherTypeRoceV1 : kEtherTypeIpv6);
  out.big<std::uint32_t>(6U << 28 | std::uint32_t{route.traffic_class} << 20 |
                         (route.flow_label & 0xFFFFF));
  out.big<std::uint16_t>(total_size - kGrhSize);
  out.big<std::uint8_t>(v1 ? kProtocolBth : kProtocolUdp);
  out.big<std::uint8_t>(route.hop_limit);
  out.raw(route.source.data(), route.source.size());
  out.raw(route.destination.data(), route.destination.size());
}

void write_transport(Writer& out, const Headers& headers, std::size_t pad) {
  out.big<std::uint8_t>(headers.opcode);
  out.big<std::uint8_t>((headers.solicited ? 0x80U : 0U) | (headers.migrated ? 0x40U : 0U) |
                        pad << 4);
  out.big<std::uint16_t>(headers.pkey);
  out.big<std::uint32_t>(headers.dest_qpn & kMask24);
  out.big<std::uint32_t>((headers.ack_request ? 1U << 31 : 0U) | headers.psn.value());

  const OpcodeInfo& info = info_of(headers.opcode);
  if (info.has(OpcodeInfo::kDeth)) {
    out.big<std::uint32_t>(headers.qkey);
    out.big<std::uint32_t>(headers.source_qpn & kMask24);
  }
  if (info.has(OpcodeInfo::kReth) || info.has(OpcodeInfo::kAtomicEth)) {
    out.big<std::uint64_t>(headers.address);
    out.big<std::uint32_t>(headers.rkey);
  }
  if (info.has(OpcodeInfo::kReth)) out.big<std::uint32_t>(headers.length);
  if (info.has(OpcodeInfo::kAtomicEth)) {
    out.big<std::uint64_t>(headers.swap_or_add);
    out.big<std::uint64_t>(headers.compare);
  }
  if (info.has(OpcodeInfo::kAeth))
    out.big<std::uint32_t>(std::uint32_t{headers.syndrome} << 24 | headers.msn.value());
  if (info.has(OpcodeInfo::kAtomicAckEth)) out.big<std::uint64_t>(headers.swap_or_add);
  if (info.has(OpcodeInfo::kImm)) out.raw(&headers.immediate, sizeof headers.immediate);
  if (info.has(OpcodeInfo::kIeth)) out.big<std::uint32_t>(headers.immediate);
}

}  // namespace

bool is_ipv4(const Gid& gid) {
  constexpr std::array<std::uint8_t, 12> kMappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), gid.begin());
}

std::size_t payload_offset(Encapsulation encapsulation, Opcode opcode) {
  return kEthernetHeaderSize + network_size(encapsulation) + kBthSize +
         info_of(opcode).extension_size;
}

std::size_t frame_size(Encapsulation encapsulation, Opcode opcode, std::size_t payload_size) {
  return payload_offset(encapsulation, opcode) + payload_size + pad_of(payload_size) + kIcrcSize;
}

void encode_hollow(const Route& route, const Headers& headers, std::size_t payload_size,
                   std::span<std::uint8_t> frame) {
  Writer out(frame.data());
  out.raw(route.destination_mac.data(), route.destination_mac.size());
  out.raw(route.source_mac.data(), route.source_mac.size());
  const std::size_t total_size =
      frame.size() - kEthernetHeaderSize + payload_size + pad_of(payload_size) + kIcrcSize;
  if (route.encapsulation == Encapsulation::ipv4) {
    write_ipv4(out, route, total_size);
  } else {
    write_grh(out, route, total_size);
  }
  if (route.encapsulation != Encapsulation::v1) {
    out.big<std::uint16_t>(route.source_port);
    out.big<std::uint16_t>(kUdpPort);
    out.big<std::uint16_t>(total_size - network_size(route.encapsulation) + kUdpSize);
    out.big<std::uint16_t>(0);
  }
  write_transport(out, headers, pad_of(payload_size));
}

void encode_headers(const Route& route, const Headers& headers, std::size_t payload_size,
                    std::span<std::uint8_t> frame) {
  const std::size_t start = payload_offset(route.encapsulation, headers.opcode);
  encode_hollow(route, headers, payload_size, frame.first(start));
  // Clears the pad, and runs over into the ICRC, which is not yet written.
  std::memset(&frame[start + payload_size], 0, kIcrcSize);
}

void seal(Encapsulation encapsulation, std::span<std::uint8_t> frame) {
  const std::uint32_t crc =
      icrc(encapsulation,
           frame.subspan(kEthernetHeaderSize, frame.size() - kEthernetHeaderSize - kIcrcSize));
  std::memcpy(frame.last(kIcrcSize).data(), &crc, kIcrcSize);
}

}  // namespace pvrdma::roce
