#pragma once

#include <cstdint>

#include "model/qp/connection.h"

namespace pvrdma {

/// Executes received requests and datagrams, and completes receive WQEs.
class ReceiveWork {
 public:
  explicit ReceiveWork(Datapath& path) : path_(path) {}

  // These return false if the packet must wait; the connection is then resumed.
  bool on_request(Connection& connection, const Inbound& inbound);
  bool on_datagram(Connection& connection, const Inbound& inbound);

  /// Accounts for a packet that its QP cannot take.
  void drop(const Inbound& inbound) const;
  /// Completes the receive WQE that is in use with an error.
  void fail_held(Connection& connection, abi::WcStatus status);

 private:
  bool on_expected(Connection& connection, const Inbound& inbound);
  void on_duplicate(Connection& connection, const Inbound& inbound);
  static ReceiveQueue::Supply hold_receive(Connection& connection, const Inbound& inbound);
  void execute(Connection& connection, const Inbound& inbound);
  bool fits_in_cqe(const Connection& connection, const roce::Packet& packet) const;
  void complete_held(Connection& connection, const Inbound& inbound, abi::Cqe cqe,
                     std::span<const std::uint8_t> payload = {});
  static void release_held(Connection& connection);

  Datapath& path_;
};

}  // namespace pvrdma
