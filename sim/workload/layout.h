#pragma once

#include <cstdint>

#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// Where each message of a channel is taken from and where it is put. Each QP has sink slots of its
/// own. Neighbouring messages come from different places, so that their bytes differ.
class Layout {
 public:
  explicit Layout(const Channel& channel);

  std::uint64_t source_size() const { return (source_slots_ - 1) * source_step_ + stride_; }
  std::uint64_t sink_size() const { return qps_ * sink_slots_ * stride_; }

  std::uint64_t source_offset(std::uint32_t qp, std::uint32_t sequence) const {
    return (qp * sink_slots_ + sequence) % source_slots_ * source_step_;
  }
  std::uint64_t sink_offset(std::uint32_t qp, std::uint32_t sequence) const {
    return (qp * sink_slots_ + (sink_slots_ == 1 ? 0 : sequence % sink_slots_)) * stride_;
  }
  std::uint32_t qp_of_sink(std::uint64_t offset) const {
    return qps_ == 1 ? 0 : static_cast<std::uint32_t>(offset / (sink_slots_ * stride_));
  }
  /// How many of a QP's messages before this one had its sink slot.
  std::uint64_t earlier_uses(std::uint32_t sequence) const { return sequence / sink_slots_; }
  /// How many messages a QP sends before it has touched every slot.
  std::uint64_t cycle() const;

 private:
  std::uint64_t qps_;
  std::uint64_t stride_ = 0;
  std::uint64_t sink_slots_ = 1;  ///< Of each QP.
  std::uint64_t source_slots_ = 0;
  std::uint64_t source_step_ = 0;
};

}  // namespace pvrdma::sim
