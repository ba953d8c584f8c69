#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/core/frame.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/common/qp_errors.h"
#include "model/roce/congestion.h"

namespace pvrdma {

/// Writes received payload to host memory, and knows for each QP what may be acknowledged.
class PayloadWriter {
 public:
  PayloadWriter(QpEnvironment& env, QpErrors& errors) : env_(env), errors_(errors) {}

  /// The handle has a new QP, or its QP has been reset or destroyed.
  void restart(std::uint32_t handle);
  void set_priority(std::uint32_t handle, std::uint8_t priority) {
    qps_[handle].priority = priority;
  }
  /// Writes `data`, which lies in `frame`, to the pieces that the environment's memory access has
  /// just mapped. `request` is the PSN to NAK if that fails.
  void scatter(std::uint32_t handle, const FrameRef& frame, std::span<const std::uint8_t> data,
               OperationId operation, std::optional<roce::Psn> request = {});

  /// A page is known to be good only once it has been found, so no ACK may go before this many DMA
  /// writes have ended.
  std::uint64_t unchecked_writes(std::uint32_t handle) const { return qps_[handle].unchecked; }
  /// A request's payload could not be written, so only its NAK may go.
  bool lost_request(std::uint32_t handle) const { return qps_[handle].lost_request; }
  /// Whether the QP's READs must follow the writes so far. Like a traffic class of PCIe, a priority
  /// above the lowest keeps order only with itself.
  bool is_ahead_of_reads(std::uint32_t handle) const {
    const std::uint8_t priority = qps_[handle].priority;
    return priority == 0 || latest_[priority] > env_.dma.writes_ended();
  }

 private:
  struct Writes {
    std::uint32_t epoch = 0;
    bool lost_request = false;
    std::uint8_t priority = 0;
    std::uint64_t unchecked = 0;
  };

  QpEnvironment& env_;
  QpErrors& errors_;
  std::vector<Writes> qps_;
  std::array<std::uint64_t, roce::kPriorities>
      latest_{};  ///< The DMA count of each one's last write.
};

}  // namespace pvrdma
