#pragma once

#include <string>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/measurements.h"

namespace pvrdma::sim {

/// Measured against modelled, and the parameters behind it, in each form that the user can have.
struct Comparison {
  std::string command;
  Measurements measured;
  std::vector<double> modelled_ns;  ///< For each sample of each curve.
  Design design;
  bool was_fitted = false;

  /// One for each test with fitted points that the model is far from.
  std::vector<std::string> misfit_warnings() const;

  std::string text() const;
  std::string csv() const;
  std::string html() const;
  /// A preset that stands alone, with the basis of each value beside it.
  std::string preset(const std::string& description) const;
};

}  // namespace pvrdma::sim
