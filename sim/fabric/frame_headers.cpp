#include "sim/fabric/frame_headers.h"

#include <algorithm>
#include <cstddef>

#include "model/roce/wire_format.h"

namespace pvrdma::sim {
namespace {

using roce::kEthernetHeaderSize;
using roce::kEtherTypeIpv4;
using roce::kEtherTypeIpv6;
using roce::kEtherTypeRoceV1;
using roce::kGrhSize;
using roce::kIpv4Size;
using roce::kUdpSize;

constexpr std::uint32_t kLrhAndVcrc = 8 + 2;

std::uint16_t big16(FrameBytes frame, std::size_t at) {
  return roce::read_big<std::uint16_t>(&frame[at]);
}

/// Zero for a frame too short to hold the headers that are read here.
std::uint16_t ether_type(FrameBytes frame) {
  if (frame.size() < kEthernetHeaderSize + kIpv4Size + kUdpSize) return 0;
  const std::uint16_t type = big16(frame, 12);
  return type == kEtherTypeIpv4 || frame.size() >= kEthernetHeaderSize + kGrhSize + kUdpSize ? type
                                                                                             : 0;
}

/// What precedes the BTH, and InfiniBand does without inside one subnet.
std::uint32_t routing_header_bytes(FrameBytes frame) {
  switch (ether_type(frame)) {
    case kEtherTypeIpv4: return kEthernetHeaderSize + kIpv4Size + kUdpSize;
    case kEtherTypeIpv6: return kEthernetHeaderSize + kGrhSize + kUdpSize;
    case kEtherTypeRoceV1: return kEthernetHeaderSize + kGrhSize;
    default: return kEthernetHeaderSize;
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
    case kEtherTypeIpv4: return frame[kEthernetHeaderSize + 1];
    case kEtherTypeIpv6:
    case kEtherTypeRoceV1: return static_cast<std::uint8_t>(big16(frame, kEthernetHeaderSize) >> 4);
    default: return 0;
  }
}

bool can_be_marked(FrameBytes frame) {
  const unsigned ecn = traffic_class_of(frame) & roce::kEcnMarked;
  return ecn != 0 && ecn != roce::kEcnMarked && ether_type(frame) != kEtherTypeRoceV1;
}

void mark_congestion(std::span<std::uint8_t> frame) {
  const std::span<std::uint8_t> ip = frame.subspan(kEthernetHeaderSize);
  if (ether_type(frame) == kEtherTypeIpv6) {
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
  if (type != kEtherTypeIpv4 && type != kEtherTypeIpv6 && type != kEtherTypeRoceV1) return {};
  const FrameBytes ip = frame.subspan(kEthernetHeaderSize);
  if (type == kEtherTypeIpv4) {
    return {gid_of(ip.subspan(12, 4)), gid_of(ip.subspan(16, 4)), big16(ip, kIpv4Size),
            big16(ip, kIpv4Size + 2)};
  }
  FlowKey key{gid_of(ip.subspan(8, 16)), gid_of(ip.subspan(24, 16))};
  if (type == kEtherTypeIpv6) {
    key.source_port = big16(ip, kGrhSize);
    key.destination_port = big16(ip, kGrhSize + 2);
  }
  return key;
}

std::uint64_t FlowKey::hash(std::uint64_t seed) const {
  std::uint64_t value = stirred(seed) ^ (std::uint64_t{source_port} << 16 | destination_port);
  for (const roce::Gid* gid : {&source, &destination}) {
    for (std::size_t half = 0; half < gid->size(); half += 8)
      value = stirred(value) ^ roce::read_big<std::uint64_t>(&(*gid)[half]);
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
