#pragma once

#include <cstdint>

#include "model/core/parameters.h"
#include "model/core/time.h"

namespace pvrdma {

struct SliceParams {
  std::uint64_t clock = 500'000'000;
  std::uint64_t latency_cycles = 2;
  std::uint64_t tolerance_cycles = 0;
  std::uint64_t moderation_count = 0;
  Time moderation_time = 0;
  bool skip_idle = true;
  std::uint64_t traced_cq = 1;
  std::uint64_t cq_extra_cycles = 1;
  /// The user has set slice.latency_cycles, if only to its default, so RTL is held to it.
  bool latency_stated = false;
  /// Likewise slice.cq_extra_cycles. Otherwise RTL is held to the figure that it declares.
  bool cq_extra_stated = false;
  /// Likewise trace.cq. Otherwise the waves of a mismatch show the CQ that it concerns.
  bool traced_cq_stated = false;

  void declare(ParameterTable& table) {
    table.quantity("slice.clock", clock, Unit::frequency, {100'000, 10'000'000'000},
                   "Clock of the doorbell and CQ logic");
    table.quantity("slice.latency_cycles", latency_cycles, Unit::count, {1, 64},
                   "Cycles from an input to its output: taken by the TLM slice, expected of RTL");
    table.quantity("slice.cq_extra_cycles", cq_extra_cycles, Unit::count, {0, 64},
                   "Cycles that a step of the CQ unit takes beyond slice.latency_cycles");
    table.quantity("slice.tolerance_cycles", tolerance_cycles, Unit::count, {0, 1024},
                   "How early or late an output of the RTL may be in lockstep");
    table.quantity("slice.moderation_count", moderation_count, Unit::count, {0, 65535},
                   "Completions that end the delay of a notification early; 0 for no limit");
    table.quantity("slice.moderation_time", moderation_time, Unit::time, {0, 100 * kMillisecond},
                   "Longest delay of a CQ's notification; 0 for no moderation");
    table.toggle("slice.skip_idle", skip_idle, "The RTL is not clocked while it says it is idle");
    table.quantity("trace.cq", traced_cq, Unit::count, {0, 65535},
                   "Handle of the CQ whose state is shown in the waves");
  }
};

}  // namespace pvrdma
