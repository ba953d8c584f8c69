#pragma once

// What the fabric reads and writes in a frame.

#include <array>
#include <cstdint>
#include <span>

#include "model/core/frame.h"
#include "model/roce/packet.h"
#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

using FrameBytes = std::span<const std::uint8_t>;

inline constexpr std::uint32_t kShortestFrame = 60;
inline constexpr std::uint32_t kFcsPreambleAndGap = 4 + 8 + 12;

/// The bytes of a link's time that an Ethernet frame takes, with checksums, preamble and gap.
std::uint32_t wire_bytes(FrameBytes frame, Framing framing, std::size_t absent = 0);
inline std::uint32_t wire_bytes(Frame& frame, Framing framing) {
  return wire_bytes(frame.bytes(), framing, frame.size() - frame.bytes().size()) +
         frame.extra_bytes();
}

/// DSCP above two bits of ECN. Zero for a frame that has none.
std::uint8_t traffic_class_of(FrameBytes frame);
inline std::uint8_t priority_of(FrameBytes frame) {
  return roce::priority_of(traffic_class_of(frame));
}

/// Whether it is IP, is ECN-capable and has no mark yet.
bool can_be_marked(FrameBytes frame);
/// Only if can_be_marked().
void mark_congestion(std::span<std::uint8_t> frame);

/// What ECMP hashes. An IPv4 address is the GID ::ffff:a.b.c.d, and RoCE v1 has no ports.
struct FlowKey {
  roce::Gid source{};
  roce::Gid destination{};
  std::uint16_t source_port = 0;
  std::uint16_t destination_port = 0;

  static FlowKey of(FrameBytes frame);
  /// Not linear, so that switches with different seeds choose independently.
  std::uint64_t hash(std::uint64_t seed) const;
};

/// An IEEE 802.1Qbb frame that asks for the longest pause, or lifts it, for a set of priorities.
std::array<std::uint8_t, kShortestFrame> pause_frame(const roce::Mac& source,
                                                     std::uint8_t priorities, bool pause);

/// With its tag and telemetry, for whoever would change a frame.
FrameRef duplicate_of(Frame& frame);

}  // namespace pvrdma::sim
