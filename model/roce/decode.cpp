#include <cstring>

#include "model/roce/icrc.h"
#include "model/roce/packet.h"
#include "model/roce/wire_format.h"

namespace pvrdma::roce {
namespace {

using Bytes = std::span<const std::uint8_t>;

class Reader {
 public:
  explicit Reader(const std::uint8_t* at) : at_(at) {}

  template <typename T>
  T big() {
    at_ += sizeof(T);
    return read_big<T>(at_ - sizeof(T));
  }

 private:
  const std::uint8_t* at_;
};

Gid mapped_gid(const std::uint8_t* ipv4) {
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, ipv4[0], ipv4[1], ipv4[2], ipv4[3]};
}

/// These two set `size` to what the header says, itself included.
DecodeError read_ipv4(Bytes network, Route& route, std::size_t& size) {
  if (network.size() < kIpv4Size + kUdpSize) return DecodeError::truncated;
  if (network[9] != kProtocolUdp) return DecodeError::not_roce;
  const bool fragment = (read_big<std::uint16_t>(&network[6]) & ~kDontFragment) != 0;
  if (network[0] != kIpv4NoOptions || fragment || ipv4_sum(network.data()) != 0xFFFF) {
    return DecodeError::bad_ip_header;
  }
  route.traffic_class = network[1];
  size = read_big<std::uint16_t>(&network[2]);
  route.ipv4_id = read_big<std::uint16_t>(&network[4]);
  route.hop_limit = network[8];
  route.flow_label = 0;
  route.source = mapped_gid(&network[12]);
  route.destination = mapped_gid(&network[16]);
  return DecodeError::none;
}

DecodeError read_grh(Bytes network, Route& route, std::size_t& size) {
  if (network.size() < network_size(route.encapsulation)) return DecodeError::truncated;
  if (network[6] != (route.encapsulation == Encapsulation::v1 ? kProtocolBth : kProtocolUdp)) {
    return DecodeError::not_roce;
  }
  const auto first = read_big<std::uint32_t>(network.data());
  if (first >> 28 != 6) return DecodeError::bad_ip_header;
  route.traffic_class = static_cast<std::uint8_t>(first >> 20);
  route.flow_label = first & 0xFFFFF;
  size = kGrhSize + read_big<std::uint16_t>(&network[4]);
  route.hop_limit = network[7];
  route.ipv4_id = 0;
  std::memcpy(route.source.data(), &network[8], route.source.size());
  std::memcpy(route.destination.data(), &network[24], route.destination.size());
  return DecodeError::none;
}

/// Sets `size` to the bytes from the network header to the end of the ICRC. The frame stands for
/// `absent` more than it has.
DecodeError read_route(Bytes frame, std::size_t absent, Route& route, std::size_t& size) {
  if (frame.size() < kEthernetHeaderSize) return DecodeError::truncated;
  std::memcpy(route.destination_mac.data(), frame.data(), route.destination_mac.size());
  std::memcpy(route.source_mac.data(), &frame[6], route.source_mac.size());
  switch (read_big<std::uint16_t>(&frame[12])) {
    case kEtherTypeIpv4: route.encapsulation = Encapsulation::ipv4; break;
    case kEtherTypeIpv6: route.encapsulation = Encapsulation::ipv6; break;
    case kEtherTypeRoceV1: route.encapsulation = Encapsulation::v1; break;
    default: return DecodeError::not_roce;
  }
  const Bytes network = frame.subspan(kEthernetHeaderSize);
  const DecodeError error = route.encapsulation == Encapsulation::ipv4
                                ? read_ipv4(network, route, size)
                                : read_grh(network, route, size);
  if (error != DecodeError::none) return error;

  const std::size_t before_bth = network_size(route.encapsulation);
  route.source_port = 0;
  if (route.encapsulation != Encapsulation::v1) {
    const std::uint8_t* udp = &network[before_bth - kUdpSize];
    if (read_big<std::uint16_t>(udp + 2) != kUdpPort) return DecodeError::not_roce;
    if (read_big<std::uint16_t>(udp + 4) + before_bth - kUdpSize != size)
      return DecodeError::bad_length;
    route.source_port = read_big<std::uint16_t>(udp);
  }
  if (size > network.size() + absent) return DecodeError::truncated;
  if (size < before_bth + kBthSize + kIcrcSize || size % 4 != 0) return DecodeError::bad_length;
  return DecodeError::none;
}

void read_extensions(Reader in, const OpcodeInfo& info, Headers& headers) {
  if (info.has(OpcodeInfo::kDeth)) {
    headers.qkey = in.big<std::uint32_t>();
    headers.source_qpn = in.big<std::uint32_t>() & kMask24;
  }
  if (info.has(OpcodeInfo::kReth) || info.has(OpcodeInfo::kAtomicEth)) {
    headers.address = in.big<std::uint64_t>();
    headers.rkey = in.big<std::uint32_t>();
  }
  if (info.has(OpcodeInfo::kReth)) headers.length = in.big<std::uint32_t>();
  if (info.has(OpcodeInfo::kAtomicEth)) {
    headers.swap_or_add = in.big<std::uint64_t>();
    headers.compare = in.big<std::uint64_t>();
  }
  if (info.has(OpcodeInfo::kAeth)) {
    const auto aeth = in.big<std::uint32_t>();
    headers.syndrome = static_cast<std::uint8_t>(aeth >> 24);
    headers.msn = Psn(aeth);
  }
  if (info.has(OpcodeInfo::kAtomicAckEth)) headers.swap_or_add = in.big<std::uint64_t>();
  if (info.has(OpcodeInfo::kImm)) headers.immediate = swap_bytes(in.big<std::uint32_t>());
  if (info.has(OpcodeInfo::kIeth)) headers.immediate = in.big<std::uint32_t>();
}

/// Takes the headers and the pad off `size`, which leaves the payload's.
DecodeError read_transport(const std::uint8_t* bth, Headers& headers, std::size_t& size) {
  Reader in(bth);
  headers = {};
  headers.opcode = static_cast<Opcode>(in.big<std::uint8_t>());
  const auto flags = in.big<std::uint8_t>();
  if ((flags & 0x0F) != 0) return DecodeError::bad_version;
  headers.solicited = (flags & 0x80) != 0;
  headers.migrated = (flags & 0x40) != 0;
  headers.pkey = in.big<std::uint16_t>();
  headers.dest_qpn = in.big<std::uint32_t>() & kMask24;
  const auto last_word = in.big<std::uint32_t>();
  headers.ack_request = last_word >> 31 != 0;
  headers.psn = Psn(last_word);

  const OpcodeInfo& info = info_of(headers.opcode);
  const std::size_t start = kBthSize + info.extension_size;
  const std::size_t pad = flags >> 4 & 3;
  if (size < start + pad) return DecodeError::bad_length;
  read_extensions(in, info, headers);
  size -= start + pad;
  return DecodeError::none;
}

}  // namespace

std::string_view describe(DecodeError error) {
  switch (error) {
    case DecodeError::none: break;
    case DecodeError::not_roce: return "not RoCE: neither EtherType 0x8915 nor UDP port 4791";
    case DecodeError::truncated: return "truncated: shorter than its headers or their length field";
    case DecodeError::bad_ip_header:
      return "IP header: wrong version or checksum, options, or a fragment";
    case DecodeError::bad_length:
      return "length: IP, UDP, opcode and pad count disagree, or it is not a multiple of 4";
    case DecodeError::bad_icrc: return "ICRC: not that of the frame's bytes";
    case DecodeError::bad_version: return "BTH version: not 0";
  }
  return "no error";
}

DecodeError decode(std::span<const std::uint8_t> frame, Packet& packet) {
  std::size_t size = 0;
  DecodeError error = read_route(frame, 0, packet.route, size);
  if (error != DecodeError::none) return error;

  const Bytes covered = frame.subspan(kEthernetHeaderSize, size - kIcrcSize);
  const std::uint32_t received =
      swap_bytes(read_big<std::uint32_t>(covered.data() + covered.size()));
  if (icrc(packet.route.encapsulation, covered) != received) return DecodeError::bad_icrc;

  const Bytes transport = covered.subspan(network_size(packet.route.encapsulation));
  size = transport.size();
  error = read_transport(transport.data(), packet.headers, size);
  if (error == DecodeError::none)
    packet.payload =
        transport.subspan(kBthSize + info_of(packet.headers.opcode).extension_size, size);
  return error;
}

DecodeError decode_hollow(std::span<const std::uint8_t> headers, std::size_t size, Packet& packet) {
  DecodeError error = read_route(headers, size - headers.size(), packet.route, size);
  if (error != DecodeError::none) return error;
  const std::size_t before_bth = network_size(packet.route.encapsulation);
  size -= before_bth + kIcrcSize;
  error = read_transport(&headers[kEthernetHeaderSize + before_bth], packet.headers, size);
  if (error == DecodeError::none) packet.payload = absent_payload().first(size);
  return error;
}

bool is_read_response(std::span<const std::uint8_t> frame) {
  if (frame.size() < kEthernetHeaderSize) return false;
  const auto type = read_big<std::uint16_t>(&frame[kEthernetHeaderSize - 2]);
  const Encapsulation of_ip = type == kEtherTypeIpv4 ? Encapsulation::ipv4 : Encapsulation::ipv6;
  const std::size_t bth =
      kEthernetHeaderSize + network_size(type == kEtherTypeRoceV1 ? Encapsulation::v1 : of_ip);
  if (bth >= frame.size()) return false;
  const OpcodeInfo& info = info_of(static_cast<Opcode>(frame[bth]));
  return info.is_response() && info.has(OpcodeInfo::kPayload);
}

}  // namespace pvrdma::roce
