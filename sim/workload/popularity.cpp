#include "sim/workload/popularity.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pvrdma::sim {
namespace {

/// Within this of 1, the exponent's power is taken as a logarithm.
constexpr double kNearOne = 1e-9;

}  // namespace

Popularity::Popularity(const LoadShape& shape, std::uint64_t count)
    : count_(count), exponent_(shape.access == Access::zipf ? shape.zipf_exponent : 0) {
  least_area_ = area_to(1.5) - 1;
  most_area_ = area_to(static_cast<double>(count) + 0.5);
  step_ = static_cast<std::uint64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(step_, count) != 1) ++step_;
}

double Popularity::area_to(double x) const {
  const double power = 1 - exponent_;
  return std::abs(power) < kNearOne ? std::log(x) : std::expm1(power * std::log(x)) / power;
}

double Popularity::with_area(double area) const {
  const double power = 1 - exponent_;
  return std::exp(std::abs(power) < kNearOne ? area : std::log1p(power * area) / power);
}

// Rejection-inversion (Hörmann and Derflinger, 1996): the area around each rank is at least its
// weight, and a point in the excess is drawn again.
std::uint64_t Popularity::draw(Random& random) const {
  if (exponent_ == 0) return random.below(count_);
  for (;;) {
    const double area = least_area_ + random.uniform() * (most_area_ - least_area_);
    const double rank = std::clamp(std::round(with_area(area)), 1.0, static_cast<double>(count_));
    if (area >= area_to(rank + 0.5) - std::pow(rank, -exponent_))
      return (static_cast<std::uint64_t>(rank) - 1) * step_ % count_;
  }
}

}  // namespace pvrdma::sim
