#pragma once

#include <cstdint>
#include <string>

#include "model/qp/connection.h"
#include "model/qp/send_engine.h"

namespace pvrdma {

/// Takes send WQEs from their turn in a send engine to their completion.
class SendWork {
 public:
  explicit SendWork(Datapath& path) : path_(path) {}

  SendWait blocker(const Connection& connection) const;
  void on_new_work(Connection& connection);
  /// Uses a turn: launches a packet, executes a local operation, or fails a bad WQE.
  void launch(Connection& connection, SendEngine& engine);
  /// A request is at the port. Returns whether it is still to be sent.
  bool on_leaving(Connection& connection, const Outbound& packet);

  /// Completes the WQEs that are wholly acknowledged. A datagram has no `response`.
  void retire_acknowledged(Connection& connection, const Inbound* response);
  /// Completes the oldest WQE. A failure stops the send queue, or the whole of a connected QP.
  void finish_oldest(Connection& connection, abi::WcStatus status);
  /// The same, with a diagnostic.
  void fail_oldest(Connection& connection, abi::WcStatus status, const std::string& reason);
  void flush(Connection& connection);

 private:
  bool start(Connection& connection);
  void launch_packet(Connection& connection, SendEngine& engine);
  void report_ack(const Connection& connection, const Inbound& response) const;
  void retire(Connection& connection, abi::WcStatus status);
  void diagnose(const Connection& connection, const std::string& reason) const;

  Datapath& path_;
};

}  // namespace pvrdma
