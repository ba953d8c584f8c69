#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "model/core/random.h"
#include "model/core/scope.h"

namespace pvrdma::sim {

/// One kind of fault, which strikes frames at random from a stream of its own.
class Fault {
 public:
  Fault(const Scope& scope, const std::string& name, double probability, std::uint64_t seed)
      : probability_(probability), count_(scope, name) {
    if (probability > 0) random_ = std::make_unique<Random>(seed, scope.name() + "." + name);
  }

  bool strikes() {
    if (!random_ || !random_->chance(probability_)) return false;
    ++count_;
    return true;
  }
  /// Only after it struck.
  Random& random() { return *random_; }

 private:
  double probability_;
  Count count_;
  std::unique_ptr<Random> random_;
};

}  // namespace pvrdma::sim
