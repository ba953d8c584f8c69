#pragma once

#include <cstdint>

#include "model/core/frame.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/transmit/send_context.h"

namespace pvrdma {

/// Holds QPs to their rate limits and their congestion controls, and tells those what happens. A
/// packet is paced as it is launched, so that a waiting QP holds neither its engine nor any buffer.
class Pacer {
 public:
  explicit Pacer(const QpEnvironment& env);

  /// Gives the QP its control, and a limit in bits a second, which zero lifts.
  void configure(SendContext& context, double limit);

  // These are for a QP that has a pace.

  /// Later than now if it must wait, and it must then ask again.
  Time next_start(SendContext& context) const;
  /// It has a request to send, and no room in its window.
  static void wait_for_window(SendContext& context);
  /// How many packets its requester may leave between ACK requests.
  std::uint32_t ack_every(const SendContext& context) const;
  /// It has launched this.
  void charge(SendContext& context, Frame& frame, bool is_request);
  /// That was a request, which ends before `end_psn`.
  void count_in_flight(SendContext& context, roce::Psn end_psn, bool asks_for_ack) const;
  /// Its requester has taken in this response.
  void on_response(SendContext& context, const Frame& frame) const;
  /// Its requester has gone back, after a loss or else an RNR NAK.
  static void on_rewind(SendContext& context, bool after_loss);

  /// A marked packet came for the QP. Returns whether to answer with a CNP.
  bool on_mark(SendContext& context);
  void on_cnp(SendContext& context);

 private:
  std::unique_ptr<CongestionControl> make_control(const QueuePair& qp) const;
  CongestionControl::Allowance allowance_of(const Pace& pace) const;
  bool takes_acks(const Pace& pace) const { return needs_.ack_every != 0 && pace.control; }
  bool is_beyond_window(const Pace& pace) const;

  const QpParams& params_;
  CongestionControl::Needs needs_;
  double line_rate_;
  Scope scope_;
  Count waited_{scope_, "qp.wait_ps.pace"};
  Count packets_{scope_, "qp.paced_packets"};
  Count rates_{scope_, "qp.paced_mbps_sum"};
  Count marked_{scope_, "cc.np_ecn_marked_roce_packets"};
  Count cnps_sent_{scope_, "cc.np_cnp_sent"};
  Count cnps_handled_{scope_, "cc.rp_cnp_handled"};
  Signal qp_signal_;
  Signal rate_signal_;
  Signal window_signal_;
  Signal in_flight_signal_;
};

}  // namespace pvrdma
