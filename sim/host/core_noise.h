#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/core/random.h"
#include "sim/host/host_params.h"

namespace pvrdma::sim {

/// The stalls and the jitter of one core.
///
/// Time is cut into periods, each with one stall of a kind at a random place. So whether the core
/// is stalled is a function of the time, and idle time stays free.
class CoreNoise {
 public:
  struct Stall {
    Time start = 0;
    Time end = 0;
  };

  static bool exists(const CpuParams& params);
  CoreNoise(const CpuParams& params, std::uint64_t seed, std::string_view core);

  /// The first time, from `at`, at which the core runs.
  Time running_from(Time at) const;
  /// When work that starts at a time at which the core runs is done.
  Time finish(Time start, Time work) const;
  /// The last stall that was over by `at`, in its own period or the one before.
  std::optional<Stall> last_stall(Time at) const;
  /// How long a spinning core takes to notice something, this time.
  Time draw_jitter() {
    return static_cast<Time>(random_.exponential() * static_cast<double>(jitter_));
  }

 private:
  struct Kind {
    Time period = 0;  ///< Zero if there are none.
    Time length = 0;
    std::uint64_t salt = 0;

    Stall in_period(std::uint64_t index) const;
    /// The first that ends after `at`.
    Stall next(Time at) const;
  };

  Random random_;
  Time jitter_;
  std::array<Kind, 2> kinds_;
};

}  // namespace pvrdma::sim
