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
  FrameRef echoed;          ///< The request that it answers, if that has telemetry.
  std::uint32_t marks = 0;  ///< Of the requests since the ACK before.

  bool is_ack() const { return (syndrome & roce::kSyndromeKindMask) == roce::kAck; }
  roce::Headers headers(const QueuePair& qp) const {
    return {.opcode = roce::Opcode::acknowledge,
            .syndrome = syndrome,
            .dest_qpn = qp.attr.dest_qp_num,
            .psn = psn,
            .msn = msn};
  }
  void echo_in(Frame& ack) const {
    if (!echoed) return;
    Telemetry& echo = ack.add_telemetry(*echoed->telemetry());
    echo.is_echo = true;
    echo.marks = marks;
  }
};

}  // namespace pvrdma
