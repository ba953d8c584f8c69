#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

/// Fits in turn the host's noise, the idle adapter, its limits under load, and the host cost of
/// each run, which goes into its curve. `progress` is as calibrate() takes it. Throws InputError if
/// every sample is withheld.
Design fit_everything(Design design, std::vector<Curve>& curves, const std::vector<Curve>& tails,
                      const ChildLimits& limits,
                      const std::function<void(std::size_t, std::size_t)>& progress);

}  // namespace pvrdma::sim
