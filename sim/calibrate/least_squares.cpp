#include "sim/calibrate/least_squares.h"

#include <algorithm>
#include <cmath>
#include <nlopt.hpp>
#include <stdexcept>
#include <utility>

namespace pvrdma::sim {
namespace {

constexpr double kErrorScale = 0.01;
constexpr double kPull = 0.05;

/// The cost of residuals that are linear in the variables.
struct LinearCost {
  Vector origin;
  Vector residuals;  ///< At the origin.
  std::vector<Vector> jacobian;
  double scale = kErrorScale;
  double pull = kPull;
  bool robust = true;

  /// Fills in the gradient unless that is empty.
  double operator()(const Vector& x, Vector& gradient) const {
    double cost = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      cost += pull * x[j] * x[j];
      if (!gradient.empty()) gradient[j] = 2 * pull * x[j];
    }
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      double error = residuals[i];
      for (std::size_t j = 0; j < jacobian.size(); ++j)
        error += jacobian[j][i] * (x[j] - origin[j]);
      error /= scale;
      const double root = robust ? std::sqrt(1 + error * error) : 1;
      cost += robust ? 2 * (root - 1) : error * error;
      for (std::size_t j = 0; j < gradient.size(); ++j) {
        gradient[j] += 2 * error / root * jacobian[j][i] / scale;
      }
    }
    return cost;
  }

  double at(const Vector& x) const {
    Vector no_gradient;
    return (*this)(x, no_gradient);
  }

  Vector least(const Vector& lower, const Vector& upper) {
    nlopt::opt optimiser(nlopt::LD_LBFGS, static_cast<unsigned>(origin.size()));
    optimiser.set_min_objective(
        [](const Vector& x, Vector& gradient, void* self) {
          return (*static_cast<const LinearCost*>(self))(x, gradient);
        },
        this);
    optimiser.set_lower_bounds(lower);
    optimiser.set_upper_bounds(upper);
    optimiser.set_vector_storage(40);
    optimiser.set_ftol_rel(1e-10);
    optimiser.set_maxeval(2000);
    Vector x(origin.size());
    for (std::size_t j = 0; j < x.size(); ++j) x[j] = std::clamp(origin[j], lower[j], upper[j]);
    double cost = 0;
    try {
      optimiser.optimize(x, cost);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
      // Its line search ran into rounding, and x is the best point so far.
    }
    return x;
  }
};

FitState state_at(const FitProblem& problem, const Vector& x) {
  FitState state{.x = x, .residuals = problem.residuals(x)};
  state.cost = LinearCost{.residuals = state.residuals}.at(x);
  return state;
}

}  // namespace

double misfit(const Vector& residuals) { return LinearCost{.residuals = residuals}.at({}); }

double worst_size(const Vector& residuals) {
  const auto [least, most] = std::ranges::minmax(residuals);
  return std::max(-least, most);
}

double median_size(Vector residuals) {
  for (double& error : residuals) error = std::abs(error);
  std::ranges::sort(residuals);
  return residuals[residuals.size() / 2];
}

FitState minimise(const FitProblem& problem, const Vector& start, int most_rounds) {
  constexpr int kTriesPerRound = 4;
  constexpr double kWorthwhile = 0.98;
  FitState best = state_at(problem, start);
  double radius = 6;
  for (int round = 0; round < most_rounds && !start.empty(); ++round) {
    LinearCost linear{best.x, best.residuals, problem.jacobian(best.x, best.residuals)};
    const double before = best.cost;
    for (int tries = 0; tries < kTriesPerRound && best.cost > kWorthwhile * before; ++tries) {
      Vector lower = problem.lower;
      Vector upper = problem.upper;
      for (std::size_t j = 0; j < start.size(); ++j) {
        lower[j] = std::max(lower[j], linear.origin[j] - radius);
        upper[j] = std::min(upper[j], linear.origin[j] + radius);
      }
      const Vector x = linear.least(lower, upper);
      const double hoped = before - linear.at(x);
      if (hoped < (1 - kWorthwhile) / 4 * before) break;
      FitState tried = state_at(problem, x);
      double step = 0;
      for (std::size_t j = 0; j < x.size(); ++j) {
        step = std::max(step, std::abs(x[j] - linear.origin[j]));
      }
      radius = before - tried.cost > hoped / 4 ? std::max(radius, 3 * step) : step / 3;
      if (tried.cost < best.cost) best = std::move(tried);
    }
    if (best.cost > kWorthwhile * before) break;
  }
  return best;
}

double leeway(const std::vector<Vector>& jacobian, std::size_t variable, double noise) {
  constexpr double kFar = 1e3;
  const std::size_t variables = jacobian.size();
  LinearCost change{.origin = Vector(variables),
                    .residuals = Vector(jacobian.front().size()),
                    .jacobian = jacobian,
                    .scale = noise,
                    .pull = 0.1,  // The others may move by some three plausible changes.
                    .robust = false};
  Vector lower(variables, -kFar);
  Vector upper(variables, kFar);
  lower[variable] = upper[variable] = 1;
  return 1 / std::sqrt(change.at(change.least(lower, upper)));
}

}  // namespace pvrdma::sim
