#pragma once

#include <cstdint>

#include "model/core/time.h"

namespace pvrdma {

/// The time that bytes take at a fixed rate, rounded once per burst.
class ByteClock {
 public:
  explicit constexpr ByteClock(double bits_per_second)
      : per_byte_(8.0 * kSecond / bits_per_second) {}

  constexpr Time operator()(std::uint64_t bytes) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and llround is a call.
    return static_cast<Time>(static_cast<double>(bytes) * per_byte_ + 0.5);
  }

 private:
  double per_byte_;
};

}  // namespace pvrdma
