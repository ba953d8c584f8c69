#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/workload/channel.h"

namespace pvrdma::sim {

/// The most that one memory region holds.
inline constexpr std::uint64_t kRegionSize = 1 << 30;

/// Where each message of a channel is taken from and where it is put. No message crosses a multiple
/// of kRegionSize. Neighbouring messages come from different places, so that their bytes differ.
///
/// Each QP has sink slots of its own, unless the sink is shared: then a message goes from a place
/// that it has drawn to the same place at the other end.
class Layout {
 public:
  explicit Layout(const Channel& channel);

  /// How many places a message draws from; zero if it takes them in turn.
  std::uint64_t places() const { return places_; }
  bool shares_sink() const { return shares_sink_; }
  std::uint64_t stride() const { return stride_; }

  std::uint64_t source_size() const { return source_at(source_slots_ - 1) + stride_; }
  std::uint64_t sink_size() const {
    return offset_of((shares_sink_ ? places_ : qps_ * sink_slots_) - 1) + stride_;
  }
  std::uint64_t largest_size() const { return std::max(source_size(), sink_size()); }

  std::uint64_t offset_of(std::uint64_t slot) const {
    if (slot < per_region_) [[likely]]
      return slot * stride_;
    return slot / per_region_ * kRegionSize + slot % per_region_ * stride_;
  }
  std::uint64_t slot_at(std::uint64_t offset) const {
    return offset / kRegionSize * per_region_ + offset % kRegionSize / stride_;
  }
  std::uint64_t source_offset(std::uint32_t qp, std::uint32_t sequence) const {
    return source_at((qp * sink_slots_ + sequence) % source_slots_);
  }
  std::uint64_t sink_offset(std::uint32_t qp, std::uint32_t sequence) const {
    return offset_of(qp * sink_slots_ + (sink_slots_ == 1 ? 0 : sequence % sink_slots_));
  }
  std::uint32_t qp_of_sink(std::uint64_t offset) const {
    return qps_ == 1 ? 0 : static_cast<std::uint32_t>(slot_at(offset) / sink_slots_);
  }
  /// How many of a QP's messages before this one had its sink slot.
  std::uint64_t earlier_uses(std::uint32_t sequence) const { return sequence / sink_slots_; }
  /// How many messages a QP sends before it has touched every slot.
  std::uint64_t cycle() const;

 private:
  std::uint64_t source_at(std::uint64_t slot) const {
    return source_step_ == stride_ ? offset_of(slot) : slot * source_step_;
  }

  std::uint64_t qps_;
  std::uint64_t stride_ = 0;
  std::uint64_t per_region_ = 0;
  std::uint64_t sink_slots_ = 1;  ///< Of each QP.
  std::uint64_t source_slots_ = 0;
  std::uint64_t source_step_ = 0;
  std::uint64_t places_ = 0;
  bool shares_sink_ = false;
};

}  // namespace pvrdma::sim
