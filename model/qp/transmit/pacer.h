#pragma once

#include <cstdint>

#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// Spaces the packets of QPs by their rate limits and by congestion control. A packet is paced as
/// it is launched, so that a waiting QP holds neither its engine nor any buffer.
class Pacer {
 public:
  explicit Pacer(const QpEnvironment& env);

  bool controls_congestion() const { return params_.algorithm != CcAlgorithm::none; }
  /// Zero lifts it.
  static void set_limit(SendContext& context, double bits_per_second);

  /// For a QP that has a pace. Later than now if it must wait, and it must then ask again.
  Time next_start(SendContext& context);
  void charge(SendContext& context, std::size_t frame_size);

  /// A marked packet came for the QP. Returns whether to answer with a CNP.
  bool on_mark(SendContext& context);
  void on_cnp(SendContext& context);

 private:
  static Pace& pace_of(SendContext& context);
  double rate_of(Pace& pace) const;

  const CcParams& params_;
  double line_rate_;
  Scope scope_;
  Count waited_{scope_, "qp.wait_ps.pace"};
  Count marked_{scope_, "cc.np_ecn_marked_roce_packets"};
  Count cnps_sent_{scope_, "cc.np_cnp_sent"};
  Count cnps_handled_{scope_, "cc.rp_cnp_handled"};
  Signal qp_signal_;
  Signal rate_signal_;
};

}  // namespace pvrdma
