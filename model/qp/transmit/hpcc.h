#pragma once

#include <cstdint>
#include <vector>

#include "model/core/congestion_control.h"
#include "model/qp/common/cc_params.h"

namespace pvrdma {

/// HPCC (Li and others, SIGCOMM 2019): each ACK scales the window by how far the busiest hop is
/// from its target. The window is kept as the rate that fills it in a base round trip.
class Hpcc final : public CongestionControl {
 public:
  /// `params` must outlive it.
  Hpcc(const CcParams& params, const Start& start)
      : params_(&params), start_(start), rate_(start.line_rate), reference_(start.line_rate) {}

  Allowance allowance(Time now) override;
  void on_ack(const Ack& ack) override;

 private:
  void update_use(std::span<const HopRecord> hops);

  const CcParams* params_;
  Start start_;
  double rate_;
  double reference_;  ///< What each ACK scales. It moves once a round trip, or cuts would compound.
  double use_ = 1;
  std::uint64_t stage_ = 0;
  std::uint64_t round_ends_at_ = 0;
  std::vector<HopRecord> last_hops_;
};

}  // namespace pvrdma
