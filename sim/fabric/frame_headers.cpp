#include "sim/fabric/frame_headers.h"

#include <algorithm>
#include <cstddef>

namespace pvrdma::sim {
namespace {

constexpr std::uint32_t kEthernetHeader = roce::kEthernetHeaderSize;
constexpr std::uint32_t kIpv4Header = 20;
constexpr std::uint32_t kIpv6Header = 40;
constexpr std::uint32_t kUdpHeader = 8;
constexpr std::uint32_t kLrhAndVcrc = 8 + 2;
constexpr std::uint16_t kIpv4 = 0x0800;
constexpr std::uint16_t kIpv6 = 0x86dd;
constexpr std::uint16_t kRoceV1 = 0x8915;

std::uint16_t big16(FrameBytes frame, std::size_t at) {
  return static_cast<std::uint16_t>(frame[at] << 8 | frame[at + 1]);
}

/// Zero for a frame too short to hold the headers that are read here.
std::uint16_t ether_type(FrameBytes frame) {
  if (frame.size() < kEthernetHeader + kIpv4Header + kUdpHeader) return 0;
  const std::uint16_t type = big16(frame, 12);
  return type == kIpv4 || frame.size() >= kEthernetHeader + kIpv6Header + kUdpHeader ? type : 0;
}

/// What precedes the BTH, and InfiniBand does without inside one subnet.
std::uint32_t routing_header_bytes(FrameBytes frame) {
  switch (ether_type(frame)) {
    case kIpv4: return kEthernetHeader + kIpv4Header + kUdpHeader;
    case kIpv6: return kEthernetHeader + kIpv6Header + kUdpHeader;
    case kRoceV1: return kEthernetHeader + kIpv6Header;
    default: return kEthernetHeader;
  }
}

roce::Gid gid_of(FrameBytes address) {
  roce::Gid gid{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  std::ranges::copy_backward(address, gid.end());
  return gid;
}

std::uint64_t stirred(std::uint64_t value) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  value = (value ^ value >> 32) * kGoldenRatio;
  value = (value ^ value >> 29) * kGoldenRatio;
  return value ^ value >> 32;
}

}  // namespace

std::uint32_t wire_bytes(FrameBytes frame, Framing framing, std::size_t absent) {
  const auto size = static_cast<std::uint32_t>(frame.size() + absent);
  if (framing == Framing::roce) return std::max(size, kShortestFrame) + kFcsPreambleAndGap;
  return size - std::min(size, routing_header_bytes(frame)) + kLrhAndVcrc;
}

std::uint8_t traffic_class_of(FrameBytes frame) {
  switch (ether_type(frame)) {
    case kIpv4: return frame[kEthernetHeader + 1];
    case kIpv6:
    case kRoceV1: return static_cast<std::uint8_t>(big16(frame, kEthernetHeader) >> 4);
    default: return 0;
  }
}

bool can_be_marked(FrameBytes frame) {
  const unsigned ecn = traffic_class_of(frame) & roce::kEcnMarked;
  return ecn != 0 && ecn != roce::kEcnMarked && ether_type(frame) != kRoceV1;
}

void mark_congestion(std::span<std::uint8_t> frame) {
  const std::span<std::uint8_t> ip = frame.subspan(kEthernetHeader);
  if (ether_type(frame) == kIpv6) {
    ip[1] |= roce::kEcnMarked << 4;
    return;
  }
  // The checksum is adjusted, not made anew, so that a corrupted header stays corrupted.
  std::uint32_t sum = (big16(ip, 10) ^ 0xffffU) + roce::kEcnMarked - (ip[1] & roce::kEcnMarked);
  sum = ~(sum + (sum >> 16));
  ip[1] |= roce::kEcnMarked;
  ip[10] = static_cast<std::uint8_t>(sum >> 8);
  ip[11] = static_cast<std::uint8_t>(sum);
}

FlowKey FlowKey::of(FrameBytes frame) {
  const std::uint16_t type = ether_type(frame);
  if (type != kIpv4 && type != kIpv6 && type != kRoceV1) return {};
  const FrameBytes ip = frame.subspan(kEthernetHeader);
  if (type == kIpv4) {
    return {gid_of(ip.subspan(12, 4)), gid_of(ip.subspan(16, 4)), big16(ip, kIpv4Header),
            big16(ip, kIpv4Header + 2)};
  }
  FlowKey key{gid_of(ip.subspan(8, 16)), gid_of(ip.subspan(24, 16))};
  if (type == kIpv6) {
    key.source_port = big16(ip, kIpv6Header);
    key.destination_port = big16(ip, kIpv6Header + 2);
  }
  return key;
}

std::uint64_t FlowKey::hash(std::uint64_t seed) const {
  std::uint64_t value = stirred(seed) ^ (std::uint64_t{source_port} << 16 | destination_port);
  for (const roce::Gid* gid : {&source, &destination}) {
    for (std::size_t half = 0; half < gid->size(); half += 8) {
      std::uint64_t word = 0;
      for (std::size_t i = 0; i < 8; ++i) word = word << 8 | (*gid)[half + i];
      value = stirred(value) ^ word;
    }
  }
  return stirred(value);
}

std::array<std::uint8_t, kShortestFrame> pause_frame(const roce::Mac& source,
                                                     std::uint8_t priorities, bool pause) {
  std::array<std::uint8_t, kShortestFrame> frame{0x01, 0x80, 0xc2, 0, 0, 1};
  std::ranges::copy(source, frame.begin() + 6);
  std::ranges::copy(std::array<std::uint8_t, 6>{0x88, 0x08, 0x01, 0x01, 0, priorities},
                    frame.begin() + 12);
  for (unsigned priority = 0; pause && priority < kPriorities; ++priority) {
    if ((priorities >> priority & 1) != 0)
      frame[18 + 2 * priority] = frame[19 + 2 * priority] = 0xff;
  }
  return frame;
}

FrameRef duplicate_of(Frame& frame) {
  FrameRef copy = frame.copy();
  copy->tag().copy_from(frame.tag());
  if (const Telemetry* telemetry = frame.telemetry()) copy->add_telemetry(*telemetry);
  return copy;
}

}  // namespace pvrdma::sim
