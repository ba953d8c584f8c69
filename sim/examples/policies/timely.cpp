// TIMELY (Mittal and others, SIGCOMM 2015) as a plug-in: a rate that follows the round-trip time.
//   sim/run run incast-dcqcn --plugin sim/examples/policies/timely.cpp --set cc.algorithm=timely

#include <algorithm>
#include <cstdint>
#include <memory>

#include "model/core/congestion_control.h"

namespace {

constexpr double kLowRoundTrip = 50.0 * pvrdma::kMicrosecond;
constexpr double kHighRoundTrip = 500.0 * pvrdma::kMicrosecond;
constexpr double kLeastRoundTrip = 20.0 * pvrdma::kMicrosecond;
constexpr double kBeta = 0.8;
constexpr double kWeightOfNews = 0.875;
constexpr int kStepsBeforeLargeOnes = 5;
// As shares of the line's rate.
constexpr double kStep = 0.001;
constexpr double kLargeStep = 0.005;
constexpr double kLeastShare = 0.01;

class Timely : public pvrdma::CongestionControl {
 public:
  explicit Timely(const Start& start) : line_rate_(start.line_rate) {}

  Allowance allowance(pvrdma::Time /*now*/) override { return {.rate = share_ * line_rate_}; }

  void on_ack(const Ack& ack) override {
    if (ack.acknowledged_bytes <= round_ends_at_) return;
    round_ends_at_ = ack.sent_bytes;
    const auto round_trip = static_cast<double>(ack.round_trip - ack.in_peer);
    if (last_round_trip_ != 0) adjust(round_trip);
    last_round_trip_ = round_trip;
  }

 private:
  void adjust(double round_trip) {
    trend_ += kWeightOfNews * (round_trip - last_round_trip_ - trend_);
    if (round_trip > kHighRoundTrip) {
      cut(1 - kHighRoundTrip / round_trip);
    } else if (round_trip >= kLowRoundTrip && trend_ > 0) {
      cut(trend_ / kLeastRoundTrip);
    } else {
      share_ = std::min(1.0, share_ + (steps_ == kStepsBeforeLargeOnes ? kLargeStep : kStep));
      steps_ = std::min(steps_ + 1, kStepsBeforeLargeOnes);
    }
  }

  void cut(double excess) {
    share_ = std::max(kLeastShare, share_ * (1 - kBeta * excess));
    steps_ = 0;
  }

  double line_rate_;
  double share_ = 1;
  double last_round_trip_ = 0;
  double trend_ = 0;
  int steps_ = 0;
  std::uint64_t round_ends_at_ = 0;
};

const bool kTimely = pvrdma::add_congestion_control(
    "timely", {.ack_every = 1},
    [](const pvrdma::CongestionControl::Start& start) { return std::make_unique<Timely>(start); });

}  // namespace
