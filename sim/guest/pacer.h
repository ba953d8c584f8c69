#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "model/core/time.h"

namespace pvrdma::sim::guest {

/// Runs the kernel through the next alarm, however far off. False if there is none.
bool run_next_alarm();

/// Ties simulated time to the wall clock loosely. Hardware events, which follow each other closely,
/// run as fast as they can. A longer gap, as before a retry timer, takes wall time to cross.
class Pacer {
 public:
  /// Just under the shortest timer that the transport can ask for, 8.192 us.
  static constexpr Time kHorizon = 8 * kMicrosecond;

  /// A gap takes `slowdown` times its length.
  explicit Pacer(std::uint64_t slowdown) : slowdown_(slowdown) {}

  /// Runs a batch of near events. Returns how long to sleep before the next; nothing for ever.
  std::optional<std::chrono::nanoseconds> run_hardware() const;
  /// Accounts for a sleep. No timer expires in it, so input that ended it still comes in time.
  void slept(std::chrono::nanoseconds duration) const;

 private:
  std::uint64_t slowdown_;
};

}  // namespace pvrdma::sim::guest
