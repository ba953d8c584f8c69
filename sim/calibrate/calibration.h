#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

/// Fits every knob that is not pinned to the samples, under each explanation in turn, and returns
/// the best. If that misses a sample, it tries other starting points. `progress` is told how many
/// steps are done, and of how many.
Design calibrate(const Design& start, const std::vector<SampleRef>& samples,
                 const ChildLimits& limits,
                 const std::function<void(std::size_t, std::size_t)>& progress);

}  // namespace pvrdma::sim
