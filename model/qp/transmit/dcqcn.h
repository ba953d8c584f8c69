#pragma once

#include <cstdint>

#include "model/core/time.h"
#include "model/qp/common/cc_params.h"

namespace pvrdma {

/// DCQCN's reaction point for one QP, from its first CNP on. Its timers are no alarms: each call
/// catches up with them, so time must not run backward between calls.
class Dcqcn {
 public:
  /// At the first CNP. `params` must outlive it.
  Dcqcn(const CcParams& params, double line_rate, Time at);

  void on_cnp(Time at);
  void on_sent(std::uint32_t wire_bytes, Time at);
  /// In bits a second.
  double rate(Time at);
  /// When the rate may next change without a CNP or a packet.
  Time next_change() const { return cut_at_ < increase_at_ ? cut_at_ : increase_at_; }

 private:
  void catch_up(Time at);
  void update_alpha(Time at);
  void cut(Time at);
  void increase(std::uint64_t& stage);

  const CcParams* params_;
  double greatest_;
  double rate_;
  double target_;
  double alpha_;
  Time first_cnp_at_;
  Time alpha_at_;
  Time cut_at_;
  Time increase_at_ = kNever;
  std::uint64_t bytes_ = 0;  ///< Since the last cut, or increase by bytes.
  std::uint64_t time_stage_ = 0;
  std::uint64_t byte_stage_ = 0;
  bool cnp_since_update_ = false;
};

}  // namespace pvrdma
