#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "model/core/alarm.h"
#include "model/core/scope.h"
#include "model/roce/packet.h"
#include "sim/fabric/cable.h"

namespace pvrdma::sim {

/// Sends a port's 802.1Qbb frames on its own cable, and so pauses the cable that feeds it.
class PauseSender {
 public:
  PauseSender(Cable& own, const Scope& scope, const std::string& prefix, const roce::Mac& address);

  /// Each further hop relays the frames.
  void connect(Cable& feeder, std::uint64_t further_hops = 0);
  /// Called when a pause has lasted for half of its quanta, before it is repeated.
  std::function<void()> on_long_pause;

  /// Sends nothing if that is how they are.
  void set(std::uint8_t priorities, bool pause) {
    if ((pausing_ & priorities) != (pause ? priorities : 0)) change(priorities, pause);
  }
  bool is_pausing(unsigned priority) const { return (pausing_ >> priority & 1) != 0; }
  /// From an idle port to the far end of one cable.
  Time trip() const { return frame_time_ + own_.params().delay; }

 private:
  void change(std::uint8_t priorities, bool pause);
  /// Returns when its first bit leaves.
  Time send(std::uint8_t priorities, bool pause);
  void repeat();

  std::uint8_t pausing_ = 0;
  Cable& own_;
  Cable* feeder_ = nullptr;
  const Monitor& monitor_;
  roce::Mac address_;
  Time frame_time_;
  Time period_;
  std::uint64_t hops_ = 1;
  unsigned repeats_left_ = 0;
  Count pauses_;
  Alarm alarm_{[this] { repeat(); }};
};

}  // namespace pvrdma::sim
