#pragma once

// The tails of latency tests, and the noise of the host's cores that explains them.

#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

/// A curve for each percentile of each latency test, from the samples' own tails and from `rows`.
/// It keeps the small sizes, where the host's noise is what makes a tail.
std::vector<Curve> tails_of(const std::vector<Curve>& curves, const std::vector<Curve>& rows);

/// Fits host.jitter, host.stall_rate and host.stall_time to how far the tails lie above the
/// medians.
void fit_noise(Design& design, const std::vector<SampleRef>& tails);

/// What the design's jitter adds to the median of a curve.
double median_shift_ns(const Design& design, const Curve& curve);

}  // namespace pvrdma::sim
