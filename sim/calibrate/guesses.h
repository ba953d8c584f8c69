#pragma once

// What the fit cannot turn continuously: the link, the bus and the adapter's interface.

#include <functional>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

/// What hardware loses of a PCIe link, which is less than the recommended intervals give.
inline constexpr const char* kUsualLinkOverhead = "5%";

/// Sets what the banners state: MTU, link type, inline sizes and READs in flight.
void take_from_banners(Design& design, const std::vector<SampleRef>& samples);

/// The likeliest hardware behind the samples, with the limits that they show already in force, so
/// that the fit has a slope to follow.
Design first_guess(const Design& start, const std::vector<SampleRef>& samples);

/// `guess` with the slowest bus that carries the peak, behind its own link and faster ones, and
/// with a link of just the peak's rate if no standard one comes near.
std::vector<Design> unusual_bottlenecks(const Design& guess, const std::vector<SampleRef>& samples);

/// Another explanation, to be fitted in its turn.
struct Alternative {
  std::function<void(Design&)> apply;
  /// It wins if its cost is below this share of the best so far.
  double margin = 0.9;
  bool starts_afresh = false;  ///< It keeps nothing of the best so far.
};

std::vector<Alternative> alternatives(const Design& start, const std::vector<SampleRef>& samples);

}  // namespace pvrdma::sim
