#pragma once

#include <cstdint>

#include "model/core/frame.h"
#include "model/objects/objects.h"
#include "model/roce/packet.h"
#include "model/roce/syndrome.h"

namespace pvrdma {

/// A received packet on its way through the adapter.
struct Inbound {
  FrameRef frame;
  roce::Packet packet;
  OperationId operation;
  Time decoded_at = 0;
  bool has_context = false;
};

/// An ACK or NAK to be sent.
struct Reply {
  std::uint8_t syndrome = 0;
  roce::Psn psn;
  roce::Psn msn;

  bool is_ack() const { return (syndrome & roce::kSyndromeKindMask) == roce::kAck; }
  roce::Headers headers(const QueuePair& qp) const {
    return {.opcode = roce::Opcode::acknowledge,
            .syndrome = syndrome,
            .dest_qpn = qp.attr.dest_qp_num,
            .psn = psn,
            .msn = msn};
  }
};

}  // namespace pvrdma
