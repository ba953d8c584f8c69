#include "model/qp/transmit/outbound.h"

namespace pvrdma {

void Outbound::build(const roce::Route& route, const roce::Headers& headers,
                     std::uint32_t payload_size) {
  encapsulation = route.encapsulation;
  opcode = headers.opcode;
  dest_qpn = headers.dest_qpn;
  psn = headers.psn;
  frame = Frame::allocate(roce::frame_size(encapsulation, opcode, payload_size));
  roce::encode_headers(route, headers, payload_size, frame->bytes());
}

}  // namespace pvrdma
