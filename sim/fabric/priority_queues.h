#pragma once

#include <array>
#include <cstdint>

#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

struct QueuedFrame {
  FrameRef frame;
  Time ready = 0;
  std::uint32_t origin = 0;  ///< For the port's owner, who gets it back on departure.
  std::uint8_t priority = 0;
};

/// A port's queues. The strict ones go first, from the highest; the rest share by deficit round
/// robin. A set of priorities has a bit for each.
class PriorityQueues {
 public:
  void share_below(unsigned strict_from, const std::array<std::uint64_t, kPriorities>& weights);

  std::uint8_t waiting() const { return waiting_; }
  const Fifo<QueuedFrame>& operator[](unsigned priority) const { return queues_[priority].frames; }
  void push(QueuedFrame queued);
  /// Whose turn it is among some that are waiting. The answer holds until the queues change.
  unsigned choose(std::uint8_t among);
  QueuedFrame pop(unsigned priority);

 private:
  struct Queue {
    Fifo<QueuedFrame> frames;
    std::uint32_t quantum = 0;
    std::uint32_t deficit = 0;
  };

  std::uint8_t waiting_ = 0;
  std::uint8_t strict_ = 0xff;
  std::uint8_t turn_ = 0;
  std::array<Queue, kPriorities> queues_;
};

}  // namespace pvrdma::sim
