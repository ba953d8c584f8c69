#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/abi/shared_region.h"
#include "model/qp/connection.h"

namespace pvrdma {

/// What a change of QP state does to work in progress.
class QpStates {
 public:
  explicit QpStates(Datapath& path) : path_(path) {}

  /// Forgets all work without a trace, and starts afresh for `qp`, which is null if there is none.
  void restart(Connection& connection, QueuePair* qp);
  /// MODIFY_QP has stored the attributes in `mask`, and the new state.
  void on_modified(Connection& connection, abi::QpState before, std::uint32_t mask);

  /// Moves to ERR and flushes, unless it is there already or in RESET.
  void fail(Connection& connection, std::optional<abi::EventType> event);
  /// A send WQE has failed. A datagram QP goes on receiving.
  void fail_send(Connection& connection);
  /// Payload could not be written. Nothing that is still on chip may say that it was.
  void fail_for_lost_write(Connection& connection, std::optional<roce::Psn> request);
  /// With QP_FATAL, for the users of a CQ or SRQ that is of no more use.
  void fail_users(const std::vector<QueuePair*>& users);
  void check_drained(Connection& connection) {
    if (connection.qp->attr.sq_draining != 0) report_if_drained(connection);
  }

 private:
  void enter_error(Connection& connection);
  void report_if_drained(Connection& connection);

  Datapath& path_;
};

}  // namespace pvrdma
