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
  Dcqcn control(paper, kLine, 0);
  EXPECT_EQ(control.rate(3 * kMicrosecond), kLine);
  Time at = 4 * kMicrosecond;
  for (const double gbps : {50.0, 75.0, 87.5, 93.75, 96.875}) {
    EXPECT_DOUBLE_EQ(control.rate(at), gbps * 1e9);
    at += 55 * kMicrosecond;
  }
  EXPECT_EQ(control.rate(kSecond), kLine);
  EXPECT_EQ(control.next_change(), kNever);
}

TEST(Dcqcn, ConstantCnpsHalveItEveryFourMicrosecondsDownToTheLeast) {
  const CcParams params;
  Dcqcn control(params, kLine, 0);
  for (Time at = kMicrosecond; at <= 100 * kMicrosecond; at += kMicrosecond) {
    control.on_cnp(at);
    if (at == 20 * kMicrosecond) {
      EXPECT_NEAR(control.rate(at), kLine / 32, kLine / 32 * 0.03);
    }
  }
  EXPECT_EQ(control.rate(100 * kMicrosecond), 1e6);
  // The burst has kept the target.
  EXPECT_NEAR(control.rate(410 * kMicrosecond), kLine / 2, 1e6);
}

TEST(Dcqcn, AlphaHalvesIn142QuietPeriods) {
  const CcParams params{.rate_reduce_monitor_period = 142 * kMicrosecond};
  Dcqcn control(params, kLine, 0);
  EXPECT_NEAR(control.rate(142 * kMicrosecond), 0.75 * kLine, 0.002 * kLine);
}

TEST(Dcqcn, BytesRaiseTheRateBeforeTheTimerDoes) {
  const CcParams params{.rpg_byte_reset = 10000};
  Dcqcn control(params, kLine, 0);
  const double cut = control.rate(5 * kMicrosecond);
  control.on_sent(9999, 6 * kMicrosecond);
  EXPECT_EQ(control.rate(6 * kMicrosecond), cut);
  control.on_sent(1, 7 * kMicrosecond);
  EXPECT_DOUBLE_EQ(control.rate(7 * kMicrosecond), (cut + kLine) / 2);
}

}  // namespace
}  // namespace pvrdma
