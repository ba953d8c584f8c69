#include "model/qp/transmit/outbound.h"

namespace pvrdma {

void Outbound::build(const roce::Route& route, const roce::Headers& headers,
                     std::uint32_t payload_size, bool has_bytes) {
  encapsulation = route.encapsulation;
  opcode = headers.opcode;
  dest_qpn = headers.dest_qpn;
  psn = headers.psn;
  const std::size_t size = roce::frame_size(encapsulation, opcode, payload_size);
  if (has_bytes) {
    frame = Frame::allocate(size);
    return roce::encode_headers(route, headers, payload_size, frame->bytes());
  }
  const std::size_t kept = roce::payload_offset(encapsulation, opcode);
  frame = Frame::hollow(kept, size - kept);
  roce::encode_hollow(route, headers, payload_size, frame->bytes());
}

}  // namespace pvrdma
