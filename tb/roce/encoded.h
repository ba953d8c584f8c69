#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/roce/packet.h"

namespace pvrdma::roce {

using Bytes = std::vector<std::uint8_t>;

inline Bytes encoded(const Packet& packet) {
  const Encapsulation kind = packet.route.encapsulation;
  // Not zeros, so that a byte which the encoder leaves out shows.
  Bytes frame(frame_size(kind, packet.headers.opcode, packet.payload.size()), 0xA5);
  encode_headers(packet.route, packet.headers, packet.payload.size(), frame);
  std::ranges::copy(packet.payload, &frame[payload_offset(kind, packet.headers.opcode)]);
  seal(kind, frame);
  return frame;
}

}  // namespace pvrdma::roce
