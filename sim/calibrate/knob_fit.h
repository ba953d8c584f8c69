#pragma once

#include <cstddef>
#include <vector>

#include "sim/calibrate/design.h"
#include "sim/calibrate/knobs.h"
#include "sim/calibrate/least_squares.h"
#include "sim/calibrate/modelled.h"

namespace pvrdma::sim {

struct Fitted {
  Design design;
  FitState state;

  double worst_error() const { return worst_size(state.residuals); }
  bool is_exact() const { return worst_error() < 0.004; }
};

/// Fits the knobs of a design, leaving the rest of it alone.
class KnobFit {
 public:
  /// What the data leave open stays near its value in `start`.
  KnobFit(const Design& start, const std::vector<SampleRef>& samples, const ChildLimits& limits);

  Fitted fit(const Design& design, int most_rounds) const;

  /// Short streams miss some of the batching of long ones, and on a long path the wait for a full
  /// queue. From here on the fit allows for what they miss near this design.
  void learn_from_whole_runs(const Design& design);

  /// A knob is determined if the data hold it to a quarter of its spread or a tenth of its value.
  Design judged(Fitted fitted) const;

 private:
  double scaled(std::size_t j, double value) const {
    return (value - expected_[j]) / knobs_[j].spread;
  }
  double number(std::size_t j, double x) const { return expected_[j] + x * knobs_[j].spread; }

  Design turned(Design design, const Vector& x) const;
  Vector residuals(const Design& design, const Vector& x) const;
  std::vector<Vector> jacobian(const Design& design, const Vector& x, const Vector& errors) const;

  const std::vector<SampleRef>& samples_;
  const ChildLimits& limits_;
  std::vector<Knob> knobs_;
  Vector expected_;
  Vector whole_per_short_;
};

}  // namespace pvrdma::sim
