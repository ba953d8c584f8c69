#include "sim/guest/pacer.h"

#include <gtest/gtest.h>

#include <chrono>

#include "model/core/alarm.h"

namespace pvrdma::sim::guest {
namespace {

using namespace std::chrono_literals;

TEST(Pacer, HardwareRunsFreelyAndATimerWaitsForWallTime) {
  int steps = 0;
  bool expired = false;
  Alarm hardware([&] {
    if (++steps < 100) hardware.ring_by(now() + kMicrosecond);
  });
  Alarm timer([&expired] { expired = true; });
  hardware.ring_by(kMicrosecond);
  timer.ring_by(10 * kMillisecond);

  const Pacer pacer(4);
  EXPECT_EQ(pacer.run_hardware(), 4 * (10ms - 100us - 8us));
  EXPECT_EQ(steps, 100);
  pacer.slept(20ms);
  EXPECT_EQ(now() / kMicrosecond, 5100U);
  pacer.run_hardware();
  pacer.slept(1h);
  EXPECT_FALSE(expired) << "the input that ended the sleep comes first";
  EXPECT_EQ(pacer.run_hardware(), std::nullopt);
  EXPECT_TRUE(expired);
}

TEST(Pacer, EndlessTrafficLeavesRoomForTheGuests) {
  Alarm endless([&endless] { endless.ring_by(now() + kNanosecond); });
  endless.ring_by(0);
  EXPECT_EQ(Pacer(4).run_hardware(), 0ns);
}

}  // namespace
}  // namespace pvrdma::sim::guest
