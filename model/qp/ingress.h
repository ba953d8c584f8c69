#pragma once

#include <cstdint>
#include <string>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/qp/connection.h"
#include "model/qp/frame_signals.h"

namespace pvrdma {

/// Decodes received frames, finds their QPs, and keeps each QP's packets in order while one of
/// them waits for a context, a receive WQE or an atomic.
class Ingress {
 public:
  explicit Ingress(Datapath& path);

  /// Each frame is later released from the receive buffer.
  void on_frame(FrameRef frame);
  /// What the connection's oldest packet waited for may have come.
  void resume(Connection& connection);
  /// Drops the connection's packets.
  void discard(Connection& connection);

 private:
  Connection* find_connection(const roce::Packet& packet) const;
  std::string check_connection(const roce::Packet& packet, const Connection& connection) const;
  /// Returns whether the packet is done with.
  bool process(Connection& connection, Inbound& inbound);
  void drain(Connection& connection, Fifo<Inbound>& queue);
  void on_resume(ConnectionRef ref);

  Datapath& path_;
  Inbound latest_;  ///< A member, since clearing a new one for each frame shows in a profile.
  DelayLine<ConnectionRef> resumes_{[this](ConnectionRef ref) { on_resume(ref); }};
  FrameSignals signals_;
};

}  // namespace pvrdma
