#include "model/qp/transmit/dcqcn.h"

#include <gtest/gtest.h>

namespace pvrdma {
namespace {

constexpr double kLine = 100e9;

TEST(Dcqcn, OneCnpHalvesTheRateAndEachPeriodHalvesWhatIsMissing) {
  const CcParams paper{.dce_tcp_rtt = 55 * kMicrosecond,
                       .initial_alpha_value = 1024,
                       .rpg_time_reset = 55 * kMicrosecond,
                       .rpg_byte_reset = 0,
                       .rpg_threshold = 5};
  Dcqcn control(paper, {kLine});
  control.on_cnp(0);
  EXPECT_EQ(control.allowance(3 * kMicrosecond).rate, kLine);
  Time at = 4 * kMicrosecond;
  for (const double gbps : {50.0, 75.0, 87.5, 93.75, 96.875}) {
    EXPECT_DOUBLE_EQ(control.allowance(at).rate, gbps * 1e9);
    at += 55 * kMicrosecond;
  }
  EXPECT_EQ(control.allowance(kSecond).rate, kLine);
  EXPECT_EQ(control.allowance(kSecond).until, kNever);
}

TEST(Dcqcn, ConstantCnpsHalveItEveryFourMicrosecondsDownToTheLeast) {
  const CcParams params;
  Dcqcn control(params, {kLine});
  control.on_cnp(0);
  for (Time at = kMicrosecond; at <= 100 * kMicrosecond; at += kMicrosecond) {
    control.on_cnp(at);
    if (at == 20 * kMicrosecond) {
      EXPECT_NEAR(control.allowance(at).rate, kLine / 32, kLine / 32 * 0.03);
    }
  }
  EXPECT_EQ(control.allowance(100 * kMicrosecond).rate, 1e6);
  // The burst has kept the target.
  EXPECT_NEAR(control.allowance(410 * kMicrosecond).rate, kLine / 2, 1e6);
}

TEST(Dcqcn, AlphaHalvesIn142QuietPeriods) {
  const CcParams params{.rate_reduce_monitor_period = 142 * kMicrosecond};
  Dcqcn control(params, {kLine});
  control.on_cnp(0);
  EXPECT_NEAR(control.allowance(142 * kMicrosecond).rate, 0.75 * kLine, 0.002 * kLine);
}

TEST(Dcqcn, BytesRaiseTheRateBeforeTheTimerDoes) {
  const CcParams params{.rpg_byte_reset = 10000};
  Dcqcn control(params, {kLine});
  control.on_cnp(0);
  const double cut = control.allowance(5 * kMicrosecond).rate;
  control.on_sent(9999, 6 * kMicrosecond);
  EXPECT_EQ(control.allowance(6 * kMicrosecond).rate, cut);
  control.on_sent(1, 7 * kMicrosecond);
  EXPECT_DOUBLE_EQ(control.allowance(7 * kMicrosecond).rate, (cut + kLine) / 2);
}

}  // namespace
}  // namespace pvrdma
