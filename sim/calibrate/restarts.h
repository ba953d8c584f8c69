#pragma once

// Other places for a fit to start from, when the likeliest hardware leaves it far from its data.

#include <string>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

struct StartingPoint {
  Design start;  ///< What the user gave, which an alternative may return to.
  Design guess;  ///< Where the knobs start, and what the fit expects of them.

  void set(const std::string& key, const std::string& text, Basis basis,
           const std::string& reason = "") {
    start.set(key, text, basis, reason);
    guess.set(key, text, basis, reason);
  }
};

/// With the latency that `from` lacks put into the cable, the bus, the adapter or the wake-up.
std::vector<StartingPoint> longer_delays(const StartingPoint& from,
                                         const std::vector<SampleRef>& samples,
                                         const ChildLimits& limits);

/// With a bus or a link of an unusual rate as the limit of the bandwidth.
std::vector<StartingPoint> other_bottlenecks(const StartingPoint& from,
                                             const std::vector<SampleRef>& samples);

/// With the rate of small messages left to the rest of the design, unless it already is.
std::vector<StartingPoint> other_pacing(const StartingPoint& from);

/// Takes the adapter's caches, buffers and packet rates, which are no knobs, out of the way.
void lift_capacities(Design& design);

/// Takes each lifted capacity back to what it is in `start`, doubled as often as the samples need.
Design with_needed_capacities(Design lifted, const Design& start,
                              const std::vector<SampleRef>& samples, const ChildLimits& limits);

}  // namespace pvrdma::sim
