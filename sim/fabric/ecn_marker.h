#pragma once

#include <cstdint>
#include <memory>

#include "model/core/frame.h"
#include "model/core/random.h"
#include "model/core/scope.h"
#include "sim/fabric/fabric_params.h"

namespace pvrdma::sim {

/// Marks the frames that leave a port, by the length of the queue behind them.
class EcnMarker {
 public:
  /// `scale` multiplies both thresholds.
  EcnMarker(const EcnParams& params, double scale, const Scope& scope, std::uint64_t seed);

  /// A marked frame is replaced by a copy, which a capture shows as well.
  void pass(FrameRef& frame, std::uint64_t queue_bytes, Time first_bit) {
    if (queue_bytes > kmin_) consider(frame, queue_bytes, first_bit);
  }

 private:
  void consider(FrameRef& frame, std::uint64_t queue_bytes, Time first_bit);

  std::uint64_t kmin_;
  std::uint64_t kmax_;
  double pmax_;
  Scope scope_;
  std::uint64_t seed_;
  std::unique_ptr<Random> random_;  ///< Made on first use, since it is large and ports are many.
  Count marked_;
};

}  // namespace pvrdma::sim
