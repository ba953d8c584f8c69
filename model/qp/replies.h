#pragma once

#include <cstdint>

#include "model/qp/connection.h"
#include "model/qp/send_engine.h"

namespace pvrdma {

/// Sends what a responder has to say, in order of PSN: an ACK or NAK waits behind READ responses.
class Replies {
 public:
  explicit Replies(Datapath& path) : path_(path) {}

  /// Acknowledges the SENDs and WRITEs that the responder has executed.
  void acknowledge(Connection& connection);
  /// Asks for the expected PSN again: after a gap, or with an RNR syndrome.
  void ask_again(Connection& connection, std::uint8_t syndrome);
  /// Sends the NAK, and as it goes moves the QP to ERR.
  void refuse(Connection& connection, Refusal refusal, roce::Psn psn);

  static bool has_work(const Connection& connection) {
    return connection.responder.owes_response() || connection.deferred_reply;
  }
  /// Uses a turn.
  void launch(Connection& connection, SendEngine& engine);
  /// A response is at the port. Returns whether it is still to be sent.
  bool on_leaving(Connection& connection, const Outbound& packet);

 private:
  std::uint8_t ack_syndrome(const Connection& connection) const;
  void send(Connection& connection, const Reply& reply);
  void launch_response(Connection& connection, SendEngine& engine);
  void apply_refusal(Connection& connection);

  Datapath& path_;
};

}  // namespace pvrdma
