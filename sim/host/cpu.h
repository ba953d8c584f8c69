#pragma once

#include <algorithm>
#include <cstdint>

#include "model/abi/options.h"
#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/scope.h"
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
    std::uint32_t pushed_bytes = 0;  ///< Of that WQE, which follow the doorbell.
    OperationId last_request{};      ///< Of those that it announces.
    std::uint32_t requests = 0;
  };

  /// The name of the resource that all cores of a node add up to.
  static constexpr const char* kResource = "cpu";

  explicit Cpu(Machine& machine);

  const Scope& scope() const { return machine_.scope; }
  const Usage& usage() const { return core_.usage(); }
  const CpuParams& costs() const { return machine_.params.cpu; }
  Time time() const { return std::max(now(), core_.free_at()); }
  void spend(Time duration) { core_.reserve(time(), duration); }
  void spend_copy(std::uint64_t bytes) { spend(copy_clock_(bytes)); }
  void ring(const Doorbell& doorbell);
  /// Blocks until all that it has done has taken effect.
  void settle();

 private:
  void take_effect(const Doorbell& doorbell);
  /// Returns when it reaches the device.
  Time post(const Doorbell& doorbell);

  Machine& machine_;
  Resource core_;
  ByteClock copy_clock_;
  DelayLine<Doorbell> pending_{[this](const Doorbell& doorbell) { take_effect(doorbell); }};
};

}  // namespace pvrdma::sim
