#include "sim/fabric/ecn_marker.h"

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {

EcnMarker::EcnMarker(const EcnParams& params, double scale, const Scope& scope, std::uint64_t seed)
    : kmin_(static_cast<std::uint64_t>(scale * static_cast<double>(params.kmin))),
      kmax_(static_cast<std::uint64_t>(scale * static_cast<double>(params.kmax))),
      pmax_(params.pmax),
      scope_(scope),
      seed_(seed),
      marked_(scope, "switch.ecn_marked") {}

void EcnMarker::consider(FrameRef& frame, std::uint64_t queue_bytes, Time first_bit) {
  if (!can_be_marked(frame->bytes())) return;
  if (queue_bytes <= kmax_) {
    if (!random_) random_ = std::make_unique<Random>(seed_, scope_.name() + ".ecn");
    const double along =
        static_cast<double>(queue_bytes - kmin_) / static_cast<double>(kmax_ - kmin_);
    if (!random_->chance(pmax_ * along)) return;
  }
  frame = duplicate_of(*frame);
  mark_congestion(frame->bytes());
  ++marked_;
  scope_.monitor().report_frame(frame->bytes(), first_bit);
}

}  // namespace pvrdma::sim
