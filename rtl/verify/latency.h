#pragma once

#include "model/slice/slice_params.h"
#include "rtl/cosim/rtl.h"
#include "rtl/verify/check.h"

namespace pvrdma::cosim {

/// Sends the same lone inputs through the RTL and through the TLM slice, and reports the cycles
/// that each path takes in both. It runs the SystemC kernel.
///
/// The scoreboard holds RTL to its timers and to a stated latency. For RTL without commit ports it
/// cannot, and `judge` has that done here.
Check check_latencies(const RtlBuild& build, const SliceParams& params, bool judge);

}  // namespace pvrdma::cosim
