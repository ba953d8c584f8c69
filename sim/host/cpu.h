#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "model/abi/options.h"
#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/scope.h"
#include "sim/host/core_noise.h"
#include "sim/host/machine.h"

namespace pvrdma::sim {

/// One core. Code on it runs at once and is charged time, so the core's clock is ahead of the
/// simulation's; what the device can see takes effect when the simulation catches up.
class Cpu {
 public:
  /// A store of a producer index, then a write to a doorbell page.
  struct Doorbell {
    std::uint64_t address = 0;
    abi::IndexedDoorbell value{};
    bool indexed = false;
    std::uint64_t index_address = 0;  ///< Zero for no store.
    std::uint64_t wqe_address = 0;
    std::uint32_t pushed_bytes = 0;   ///< Of that WQE, which follow the doorbell.
    std::uint32_t compact_bytes = 0;  ///< Unless zero, what crosses the link in place of both.
    OperationId last_request{};       ///< Of those that it announces.
    std::uint32_t requests = 0;
  };

  /// The name of the resource that all cores of a node add up to.
  static constexpr const char* kResource = "cpu";

  explicit Cpu(Machine& machine);

  const Scope& scope() const { return machine_.scope; }
  const Usage& usage() const { return usage_; }
  const CpuParams& costs() const { return machine_.params.cpu; }
  Time time() const {
    const Time free = std::max(now(), free_at_);
    return noise_ ? noise_->running_from(free) : free;
  }
  void spend(Time duration) {
    const Time start = time();
    free_at_ = noise_ ? noise_->finish(start, duration) : start + duration;
    usage_.busy += duration;
    ++usage_.requests;
  }
  bool is_working() const { return free_at_ > now(); }
  /// When it sees what has just become visible, if it spins on that.
  Time notice() {
    if (noise_ && !is_working()) free_at_ = now() + noise_->draw_jitter();
    return time();
  }
  /// Reports a milestone that the core reached, and before it a stall that may have held it up.
  void milestone(OperationId operation, Stage stage, Time at, Time wait = 0) const {
    if (noise_) report_stall(operation, stage, at, wait);
    scope().milestone(operation, stage, at, wait);
  }
  void spend_copy(std::uint64_t bytes) { spend(copy_clock_(bytes)); }
  void ring(const Doorbell& doorbell);
  /// Blocks until all that it has done has taken effect.
  void settle();

 private:
  void report_stall(OperationId operation, Stage stage, Time at, Time wait) const;
  void take_effect(const Doorbell& doorbell);
  /// Returns when it reaches the device.
  Time post(const Doorbell& doorbell);

  Machine& machine_;
  Meter usage_;
  Time free_at_ = 0;
  Time rung_at_ = 0;  ///< When its last doorbell leaves.
  std::unique_ptr<CoreNoise> noise_;
  ByteClock copy_clock_;
  DelayLine<Doorbell> pending_{[this](const Doorbell& doorbell) { take_effect(doorbell); }};
};

}  // namespace pvrdma::sim
