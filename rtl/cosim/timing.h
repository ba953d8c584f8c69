#pragma once

// What the checkers require of the RTL's timing.

#include "model/slice/slice_params.h"
#include "rtl/cosim/rtl.h"

namespace pvrdma::cosim {

/// The bound on a wait: in cycles while nothing else happens, and in steps that go ahead of it.
inline constexpr Cycle kLongestWait = 256;

/// Cycles from an input to its outputs. Zero leaves them to the RTL, up to kLongestWait.
struct Timing {
  Cycle latency = 0;
  Cycle tolerance = 0;
  Cycle cq_extra = 0;  ///< What the CQ unit takes beyond the latency.

  bool stated() const { return latency != 0; }
};

inline Timing timing_of(const SliceParams& params, const RtlBuild& build) {
  const bool stated = params.latency_stated || params.cq_extra_stated ||
                      params.latency_cycles != SliceParams{}.latency_cycles;
  if (!stated) return {};
  return {params.latency_cycles, params.tolerance_cycles,
          params.cq_extra_stated ? params.cq_extra_cycles : build.cq_extra_cycles};
}

/// The most that it may take to clear every table, after a reset or for a set-up.
inline Cycle longest_fill(const SliceLimits& limits) {
  return 4 * (Cycle{limits.qps} + limits.cqs + limits.srqs);
}

}  // namespace pvrdma::cosim
