#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/core/alarm.h"

namespace pvrdma::sim {

/// The bytes that wait at a port, and what they have been since the last reading.
class QueueGauge {
 public:
  struct Reading {
    double area = 0;  ///< Bytes times picoseconds.
    std::uint64_t peak = 0;
  };

  std::uint64_t bytes() const { return bytes_; }
  void set(std::uint64_t bytes) {
    advance_to(now());
    bytes_ = bytes;
    reading_.peak = std::max(reading_.peak, bytes);
  }
  /// Nothing may change it before `at`.
  Reading read(Time at) {
    advance_to(at);
    return std::exchange(reading_, {0, bytes_});
  }

 private:
  void advance_to(Time at) {
    if (at <= at_) return;
    reading_.area += static_cast<double>(bytes_) * static_cast<double>(at - at_);
    at_ = at;
  }

  std::uint64_t bytes_ = 0;
  Time at_ = 0;
  Reading reading_;
};

}  // namespace pvrdma::sim
