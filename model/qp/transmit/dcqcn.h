#pragma once

#include <cstdint>

#include "model/core/congestion_control.h"
#include "model/qp/common/cc_params.h"

namespace pvrdma {

/// DCQCN's reaction point. Its timers start at the first CNP, and each call catches up with them.
class Dcqcn final : public CongestionControl {
 public:
  /// `params` must outlive it.
  Dcqcn(const CcParams& params, const Start& start)
      : params_(&params), greatest_(start.line_rate), rate_(start.line_rate) {}

  Allowance allowance(Time now) override;
  void on_sent(std::uint32_t bytes, Time now) override;
  void on_cnp(Time now) override;

 private:
  Time next_change() const { return cut_at_ < increase_at_ ? cut_at_ : increase_at_; }
  void start_timers(Time at);
  void catch_up(Time at);
  void update_alpha(Time at);
  void cut(Time at);
  void increase(std::uint64_t& stage);

  const CcParams* params_;
  double greatest_;
  double rate_;
  double target_ = 0;
  double alpha_ = 0;
  Time first_cnp_at_ = kNever;
  Time alpha_at_ = 0;
  Time cut_at_ = kNever;
  Time increase_at_ = kNever;
  std::uint64_t bytes_ = 0;  ///< Since the last cut, or increase by bytes.
  std::uint64_t time_stage_ = 0;
  std::uint64_t byte_stage_ = 0;
  bool cnp_since_update_ = false;
};

}  // namespace pvrdma
