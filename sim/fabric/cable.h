#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "model/core/alarm.h"
#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

/// The bytes of a link's time that an Ethernet frame takes, with checksums, preamble and gap.
std::uint32_t wire_bytes(std::span<const std::uint8_t> frame, Framing framing);

/// One direction of a cable, with the port that drives it: one frame at a time, unless paused.
class Cable {
 public:
  struct QueuedFrame {
    FrameRef frame;
    Time ready = 0;
    std::uint32_t origin = 0;  ///< For the owner, who gets it back on departure.
  };
  /// Called when a frame's place is settled. Both times are at the near end.
  using Departure = std::function<void(QueuedFrame&, Time first_bit, Time last_bit)>;

  /// Counters and signals are named after `prefix`. A frame's place is settled at most `lookahead`
  /// before its first bit.
  Cable(const LinkParams& params, const Scope& scope, const std::string& prefix, Time lookahead,
        Departure on_departure);

  const LinkParams& params() const { return params_; }
  Time time_of(std::uint64_t bytes) const { return clock_(bytes); }
  /// How long a pause frame takes to come from the far end.
  Time pause_trip() const;

  bool is_clear(Time ready) const {
    return queue_.empty() && !paused_ && std::max(ready, port_.free_at()) <= now() + lookahead_;
  }
  /// Only if is_clear(). Returns when the port is free again.
  Time transmit(QueuedFrame& queued);
  /// The frame departs later, never within this call.
  void enqueue(QueuedFrame queued);
  /// Records that a frame queued for this port before it was offered.
  void add_wait(Time wait) { port_.add_wait(wait); }

  /// The far end asks for a pause or lifts it, which takes effect after `trip`.
  void request_pause(bool pause, Time trip) { requests_.push(now() + trip, pause); }
  void pause_for_good() { paused_ = stuck_ = true; }

 private:
  void drain();
  void set_paused(bool paused);

  LinkParams params_;
  ByteClock clock_;
  Time lookahead_;
  Departure on_departure_;
  Resource port_;
  Count frames_;
  Count bytes_;
  Count pauses_;
  Signal frame_signal_;
  Signal paused_signal_;
  Fifo<QueuedFrame> queue_;
  bool paused_ = false;
  bool stuck_ = false;
  DelayLine<bool> requests_{[this](bool pause) { set_paused(pause); }};
  Alarm alarm_{[this] { drain(); }};
};

}  // namespace pvrdma::sim
