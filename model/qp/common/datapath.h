#pragma once

#include <cstdint>
#include <optional>

#include "model/core/byte_clock.h"
#include "model/core/frame.h"
#include "model/qp/common/qp_environment.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// What sent and received frames share inside the adapter. It is faster than the port, so it shows
/// only in loopback and with traffic both ways. Frames cut through it, and only queueing takes
/// time.
class Datapath {
 public:
  explicit Datapath(const QpEnvironment& env) {
    const QpParams& params = env.params;
    const auto port = static_cast<double>(env.port_rate);
    if (params.datapath_speedup > 0) reads_ = others_ = ByteClock(port * params.datapath_speedup);
    if (params.read_speedup > 0) reads_.emplace(port * params.read_speedup);
    if (reads_) path_.emplace(env.scope, "qp.datapath");
  }

  /// When the frame gets through, if it is there at `ready`.
  Time pass(Frame& frame, Time ready) {
    if (!path_) return ready;
    const std::optional<ByteClock>& clock =
        roce::is_read_response(frame.bytes()) ? reads_ : others_;
    return clock ? path_->reserve(ready, (*clock)(frame.size())) : ready;
  }

 private:
  std::optional<ByteClock> reads_;
  std::optional<ByteClock> others_;
  std::optional<Resource> path_;
};

}  // namespace pvrdma
