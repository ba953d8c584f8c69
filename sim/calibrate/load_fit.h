#pragma once

#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

/// Fits the limits that show only under load, and returns whether it changed any. Each has no
/// effect until it binds, so it has no slope to follow, and is searched for on the streams that it
/// can slow.
bool fit_limits(Design& design, const std::vector<SampleRef>& samples, const ChildLimits& limits);

/// With no stream of READs to fit, gives them what they cost on the published adapters.
void assume_read_cost(Design& design, const std::vector<SampleRef>& samples);

/// Whether a sample lies where the program that posts, and not its bytes, sets the rate.
bool is_on_plateau(SampleRef ref);

/// Gives the curve a host cost, if its plateau lies clearly below the model's.
void fit_host_cost(Curve& curve, const Design& design, const ChildLimits& limits);

}  // namespace pvrdma::sim
