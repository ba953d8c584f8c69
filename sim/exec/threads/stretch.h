#pragma once

#include <optional>

#include "model/core/time.h"
#include "sim/exec/threads/thread.h"

namespace pvrdma::exec {

/// What a thread did between two stops. With neither a stop nor a loop, it ran out of CPU time.
struct Stretch {
  std::optional<Stop> stop;
  std::optional<Loop> loop;
  bool never_left = false;  ///< It is still in the loop that it was in.
  Time computed = 0;        ///< CPU time, without the loop's; only if it was asked for.
};

/// Runs a thread until it stops, or is found in a loop that waits on memory. Computing takes no
/// simulated time, so the moment at which it is searched for a loop changes nothing.
class StretchRunner {
 public:
  StretchRunner(bool measures, Time cpu_limit) : measures_(measures), cpu_limit_(cpu_limit) {}

  Stretch run(Thread& thread);

 private:
  Stretch run_freely(Thread& thread);
  /// Without what a stop itself costs. A stretch that is lost in the noise of that counts nothing.
  Time net_of_stop(Time measured);

  bool measures_;
  Time cpu_limit_;
  Time cheapest_stop_ = kNever;
};

/// Runs a thread out of the function in which it stopped, unless that takes too long.
std::optional<Stop> leave_function(Tracee& tracee);

}  // namespace pvrdma::exec
