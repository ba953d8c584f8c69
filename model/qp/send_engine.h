#pragma once

#include <cstdint>
#include <span>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/objects/memory_access.h"
#include "model/qp/connection.h"

namespace pvrdma {

/// A packet between its launch and the port.
struct Outbound {
  FrameRef frame;
  ConnectionRef connection;
  roce::Encapsulation encapsulation = roce::Encapsulation::ipv4;
  roce::Opcode opcode = roce::Opcode::acknowledge;
  std::uint32_t dest_qpn = 0;
  roce::Psn psn;

  // Of a request.
  roce::Psn end_psn;
  bool expects_response = false;
  std::uint32_t sequence = 0;
  std::uint32_t generation = 0;

  Reply reply;  ///< Of an ACK or NAK.

  // Its payload.
  std::uint32_t reads_left = 0;
  bool read_failed = false;
  Time data_at = 0;

  // Of the last packet of a message, which carries the critical path.
  OperationId operation;
  Stage held_by = Stage::schedule;
  Time launched_at = 0;
  Time walked_at = 0;
  Time read_wait = 0;

  /// Encodes the headers into a new frame.
  void build(const roce::Route& route, const roce::Headers& headers, std::uint32_t payload_size);
  /// Once the payload is in, while it is still in the simulator's cache.
  void seal() const { roce::seal(encapsulation, frame->bytes()); }
  std::span<std::uint8_t> payload() const {
    return frame->bytes().subspan(roce::payload_offset(encapsulation, opcode));
  }
};

/// The scheduler and pipeline of one send DMA engine. Its QPs take turns, a packet each. Payloads
/// are fetched side by side, and packets leave in the order of their launch.
class SendEngine {
 public:
  SendEngine(Datapath& path, std::uint32_t index);

  std::uint32_t index() const { return index_; }

  /// Gives the connection a turn, if it has anything to send.
  void wake(Connection& connection);

  /// For the connection whose turn it is: starts a packet, whose payload is then copied or fetched.
  Outbound& launch(Connection& connection, const roce::Route& route, const roce::Headers& headers,
                   std::uint32_t payload_size);
  /// Into the packet that was launched last.
  void fetch_payload(std::span<const Piece> pieces, bool after_earlier_writes);

  /// When the oldest packet can go; kNever if there is none, or its payload is not yet promised.
  Time ready_at() const;
  /// The packet has no frame if it is no longer wanted.
  Outbound take();
  /// What take() and the one after it will read.
  Footprint next_footprint() const {
    return {pipeline_.front().frame->head(), Extent(&pipeline_.front(), 2 * sizeof(Outbound))};
  }

 private:
  struct Turn {
    ConnectionRef connection;
    Time since = 0;
  };

  bool has_room() const;
  bool has_work(const Connection& connection) const;
  bool enqueue(Connection& connection);
  void run();
  void serve(Connection& connection);
  void on_payload(std::uint64_t position, const DmaResult& result);
  void report_stages(const Outbound& packet) const;

  Datapath& path_;
  std::uint32_t index_;
  Fifo<Turn> turns_;
  Fifo<Outbound> pipeline_;
  std::uint64_t taken_ = 0;
  std::uint64_t buffered_ = 0;
  Stage held_by_ = Stage::schedule;  ///< What the packets that filled the buffer were waiting for.
  Resource slot_;
  Alarm alarm_{[this] { run(); }};
  Signal qp_signal_;
  Signal buffered_signal_;
};

}  // namespace pvrdma
