#pragma once

#include <cstdint>

#include "model/core/scope.h"
#include "model/slice/cq_unit.h"

namespace pvrdma {

/// Shows one CQ of a TLM unit in the waves.
class CqProbe {
 public:
  CqProbe(const Scope& scope, std::uint64_t handle)
      : handle_(static_cast<std::uint32_t>(handle)),
        arm_(scope.signal("slice.cq.arm", 2, kArmNames)),
        producer_(scope.signal("slice.cq.producer", 23)),
        consumer_(scope.signal("slice.cq.consumer", 23)),
        refreshing_(scope.signal("slice.cq.refreshing", 1)),
        delayed_(scope.signal("slice.cq.delayed", 16)),
        timer_(scope.signal("slice.cq.timer_running", 1)) {}

  void show(const CqUnit& unit, Time at) const {
    if (!Monitor::tracing()) return;
    const CqUnit::Cq cq = unit.state(handle_);
    arm_.set(cq.arm, at);
    producer_.set(cq.index_at(cq.written), at);
    consumer_.set(cq.index_at(cq.read), at);
    refreshing_.set(cq.refreshing, at);
    delayed_.set(cq.delayed, at);
    timer_.set(cq.delayed > 0, at);
  }

 private:
  std::uint32_t handle_;
  Signal arm_;
  Signal producer_;
  Signal consumer_;
  Signal refreshing_;
  Signal delayed_;
  Signal timer_;
};

}  // namespace pvrdma
