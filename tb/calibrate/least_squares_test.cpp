#include "sim/calibrate/least_squares.h"

#include <gmock/gmock.h>

#include <cmath>
#include <vector>

namespace pvrdma::sim {
namespace {

TEST(LeastSquares, FindsALineThroughAnOutlierAndKeepsToItsBounds) {
  const Vector measured{1, 3, 5, 70, 9, 11};
  FitProblem problem{.lower = {-10, -10},
                     .upper = {10, 10},
                     .residuals =
                         [&measured](const Vector& x) {
                           Vector errors;
                           for (const double y : measured) {
                             errors.push_back(x[0] + x[1] * static_cast<double>(errors.size()) - y);
                           }
                           return errors;
                         },
                     .jacobian =
                         [](const Vector&, const Vector&) {
                           return std::vector<Vector>{{1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5}};
                         }};
  EXPECT_THAT(minimise(problem, {0, 0}, 5).x,
              testing::Pointwise(testing::DoubleNear(0.01), {1, 2}));
  problem.upper[1] = 1.5;
  EXPECT_DOUBLE_EQ(minimise(problem, {0, 0}, 5).x[1], 1.5);
}

TEST(LeastSquares, VariablesThatActAlikeHaveLeeway) {
  const std::vector<Vector> jacobian{{1, 0}, {1, 0}, {0, 1}};
  EXPECT_GT(leeway(jacobian, 0, 0.01), 1);
  EXPECT_NEAR(leeway(jacobian, 2, 0.01), 0.01, 1e-4);
}

}  // namespace
}  // namespace pvrdma::sim
