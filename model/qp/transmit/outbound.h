#pragma once

#include <cstdint>
#include <span>

#include "model/core/frame.h"
#include "model/qp/common/packets.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// A packet between its launch and the port.
struct Outbound {
  FrameRef frame;
  SendRef context;
  roce::Encapsulation encapsulation = roce::Encapsulation::ipv4;
  roce::Opcode opcode = roce::Opcode::acknowledge;
  std::uint32_t dest_qpn = 0;
  roce::Psn psn;

  // Only a request has these.
  roce::Psn end_psn;
  bool expects_response = false;
  std::uint32_t sequence = 0;
  std::uint32_t generation = 0;

  std::uint64_t virtual_time = 0;  ///< When it is due, if QPs have weights.
  Reply reply;                     ///< Only an ACK or NAK has it.

  // The progress of the DMA reads of its payload.
  std::uint32_t reads_left = 0;
  bool read_failed = false;
  Time data_at = 0;

  // Only the last packet of a message has these, since it carries the critical path.
  OperationId operation;
  Stage held_by = Stage::schedule;
  Time launched_at = 0;
  Time walked_at = 0;
  Time read_wait = 0;

  /// Encodes the headers into a new frame, which is hollow unless it `has_bytes`.
  void build(const roce::Route& route, const roce::Headers& headers, std::uint32_t payload_size,
             bool has_bytes);
  /// Once the payload is in, while it is still in the simulator's cache.
  void seal() const {
    if (!frame->is_hollow()) roce::seal(encapsulation, frame->bytes());
  }
  std::span<std::uint8_t> payload() const {
    if (frame->is_hollow()) return roce::absent_payload();
    return frame->bytes().subspan(roce::payload_offset(encapsulation, opcode));
  }
};

}  // namespace pvrdma
