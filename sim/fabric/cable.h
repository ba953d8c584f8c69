#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "model/core/alarm.h"
#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "sim/fabric/fabric_params.h"
#include "sim/fabric/priority_queues.h"

namespace pvrdma::sim {

/// One direction of a cable, with the port that drives it: one frame at a time, unless paused.
class alignas(kCacheLine) Cable {
 public:
  /// Called when a frame's place is settled. Both times are at the near end.
  using Departure = std::function<void(QueuedFrame&, Time first_bit, Time last_bit)>;

  /// Counters and signals are named after `prefix`. A frame's place is settled at most `lookahead`
  /// before its first bit.
  Cable(const LinkParams& params, const Scope& scope, const std::string& prefix, Time lookahead,
        Departure on_departure);

  const LinkParams& params() const { return params_; }
  Time time_of(std::uint64_t bytes) const { return clock_(bytes); }
  /// In bits a second, less the overhead.
  double rate() const { return rate_of(params_); }
  std::uint64_t bytes_sent() const { return bytes_.value(); }
  Time busy() const { return port_.usage().busy; }
  std::uint64_t pauses_received() const { return pauses_.value(); }
  PriorityQueues& queues() { return queues_; }
  const PriorityQueues& queues() const { return queues_; }
  bool is_paused(unsigned priority) const { return (paused_ >> priority & 1) != 0; }

  bool is_clear(const QueuedFrame& queued) const {
    return sendable() == 0 && !is_paused(queued.priority) &&
           std::max(queued.ready, port_.free_at()) <= now() + lookahead_;
  }
  /// Only if is_clear(). Returns when the port is free again.
  Time transmit(QueuedFrame& queued);
  /// The frame departs later, never within this call.
  void enqueue(QueuedFrame queued);
  /// Records that a frame queued for this port before it was offered.
  void add_wait(Time wait) { port_.add_wait(wait); }

  /// Takes the cable for a frame of the port's own, before all that are queued. Returns its start.
  Time interject(Time duration) { return port_.reserve(now(), duration); }

  /// The far end pauses a set of priorities, or lets them go on.
  void hear_pause(std::uint8_t priorities, bool pause, Time at) {
    requests_.push(at, {priorities, pause});
  }
  /// `listener` is told of the paused priorities whenever the far end changes them.
  void on_pause(std::function<void(std::uint8_t)> listener) { on_pause_ = std::move(listener); }
  void pause_for_good() { paused_ = stuck_ = 0xff; }

 private:
  struct PauseRequest {
    std::uint8_t priorities = 0;
    bool pause = false;
  };

  static double rate_of(const LinkParams& params) {
    return static_cast<double>(params.rate) * (1 - params.overhead);
  }
  std::uint8_t sendable() const { return queues_.waiting() & ~paused_; }
  void drain();
  void obey(PauseRequest request);

  Resource port_;
  Count frames_;
  Count bytes_;
  Departure on_departure_;
  ByteClock clock_;
  Time lookahead_;
  LinkParams params_;
  DelayLine<PauseRequest> requests_{[this](PauseRequest request) { obey(request); }};
  std::function<void(std::uint8_t)> on_pause_;
  Count pauses_;
  Signal frame_signal_;
  Signal paused_signal_;
  Signal priorities_signal_;
  Alarm alarm_{[this] { drain(); }};
  std::uint8_t paused_ = 0;
  std::uint8_t stuck_ = 0;
  PriorityQueues queues_;
};

}  // namespace pvrdma::sim
