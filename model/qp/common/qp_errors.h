#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/abi/shared_region.h"
#include "model/objects/objects.h"
#include "model/roce/psn.h"

namespace pvrdma {

/// How one part of the QP engine stops a QP in all of them.
class QpErrors {
 public:
  /// Moves to ERR and flushes, unless it is there already or in RESET.
  virtual void fail(std::uint32_t handle, std::optional<abi::EventType> event) = 0;
  /// Payload could not be written. Nothing that is still on chip may say that it was.
  /// `request` is the PSN to NAK.
  virtual void fail_for_lost_write(std::uint32_t handle, std::optional<roce::Psn> request) = 0;

  /// With QP_FATAL, for the users of a CQ or SRQ that is of no more use.
  void fail_users(const std::vector<QueuePair*>& users) {
    for (const QueuePair* qp : users) fail(qp->handle, abi::EventType::qp_fatal);
  }

 protected:
  ~QpErrors() = default;
};

}  // namespace pvrdma
