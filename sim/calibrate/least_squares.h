#pragma once

// Robust, bounded least squares for residuals that are dear to compute. NLopt minimises their
// linearisation inside a trust region, and the true residuals judge each step.

#include <cstddef>
#include <functional>
#include <vector>

namespace pvrdma::sim {

using Vector = std::vector<double>;

/// Each variable is scaled so that zero is its expected value and one a plausible change.
struct FitProblem {
  Vector lower;
  Vector upper;
  /// Relative errors.
  std::function<Vector(const Vector& x)> residuals;
  /// A column for each variable.
  std::function<std::vector<Vector>(const Vector& x, const Vector& residuals)> jacobian;
};

struct FitState {
  Vector x;
  Vector residuals;
  /// Quadratic in errors below 1% and linear above, so that a noisy row cannot steer the fit, plus
  /// a slight pull towards zero that settles what the data leave open.
  double cost = 0;
};

/// The cost of these residuals, without the pull.
double misfit(const Vector& residuals);
/// Of their magnitudes.
double worst_size(const Vector& residuals);
double median_size(Vector residuals);

/// Stops sooner once a round gains little.
FitState minimise(const FitProblem& problem, const Vector& start, int most_rounds);

/// How far a variable can move, with the others making up for it, before the residuals together
/// have changed by `noise`.
double leeway(const std::vector<Vector>& jacobian, std::size_t variable, double noise);

}  // namespace pvrdma::sim
