#pragma once

#include <cstdint>

#include "model/core/random.h"
#include "sim/workload/load_shape.h"

namespace pvrdma::sim {

/// Draws one of `count` things, in constant time and memory. Under Zipf's law the one of rank k has
/// a weight of k to the minus exponent, and the popular ones lie scattered among the rest.
class Popularity {
 public:
  Popularity(const LoadShape& shape, std::uint64_t count);

  /// From zero.
  std::uint64_t draw(Random& random) const;

 private:
  /// The area under the weight from 1 to `x`, and its inverse.
  double area_to(double x) const;
  double with_area(double area) const;

  std::uint64_t count_;
  double exponent_;  ///< Zero for an even spread.
  double least_area_ = 0;
  double most_area_ = 0;
  std::uint64_t step_ = 1;  ///< From one rank to the next; coprime to the count.
};

}  // namespace pvrdma::sim
