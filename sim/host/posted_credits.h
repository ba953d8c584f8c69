#pragma once

#include <algorithm>
#include <cstdint>

#include "model/core/fifo.h"
#include "model/core/scope.h"

namespace pvrdma::sim {

/// One kind of the root complex's credits for writes. A burst takes all of its own at once.
class PostedCredits {
 public:
  /// With no `credits` there is no limit.
  PostedCredits(const Scope& scope, const char* wait_counter, std::uint64_t credits)
      : all_(credits), free_(credits), waited_(scope, wait_counter) {}

  /// Returns when there are enough.
  Time take(std::uint64_t wanted, Time ready) {
    if (all_ == 0) return ready;
    taken_ = std::min(wanted, all_);
    Time at = ready;
    while (free_ < taken_) {
      const Return next = returning_.pop();
      at = std::max(at, next.at);
      free_ += next.credits;
    }
    free_ -= taken_;
    waited_ += at - ready;
    return at;
  }
  /// Of those that were taken last.
  void give_back(Time at) {
    if (all_ != 0) returning_.push({at, taken_});
  }

 private:
  struct Return {
    Time at = 0;
    std::uint64_t credits = 0;
  };

  std::uint64_t all_;
  std::uint64_t free_;
  std::uint64_t taken_ = 0;
  Fifo<Return> returning_;
  Count waited_;
};

}  // namespace pvrdma::sim
