#include "model/core/kernel_time.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <vector>

#include "model/core/alarm.h"

namespace pvrdma {
namespace {

using sc_core::sc_time;
using testing::HasSubstr;
using testing::ThrowsMessage;

class FineResolution : public testing::TestWithParam<int> {
 protected:
  FineResolution() { sc_core::sc_set_time_resolution(GetParam(), sc_core::SC_FS); }
};
INSTANTIATE_TEST_SUITE_P(Femtoseconds, FineResolution, testing::Values(1, 10, 100, 1000));

TEST_P(FineResolution, AlarmsAndAnnotationsKeepTheirTimes) {
  std::vector<sc_time> rung;
  Alarm alarm([&] {
    rung.push_back(sc_core::sc_time_stamp());
    EXPECT_EQ(delay_until(now() + 7), sc_time(7, sc_core::SC_PS));
    EXPECT_EQ(instant_of(sc_time(2, sc_core::SC_NS)), now() + 2000);
    if (rung.size() == 1) alarm.ring_by(now() + kSecond);
  });
  alarm.ring_by(1234);
  sc_core::sc_start();
  const sc_time first(1234, sc_core::SC_PS);
  EXPECT_THAT(rung, testing::ElementsAre(first, first + sc_time(1, sc_core::SC_SEC)));
  EXPECT_EQ(now(), kSecond + 1234);
}

TEST(KernelTime, BetweenTwoPicosecondsNothingHappensEarly) {
  sc_core::sc_set_time_resolution(1, sc_core::SC_FS);
  sc_time rung;
  Alarm alarm([&rung] { rung = sc_core::sc_time_stamp(); });
  sc_core::sc_start(1001, sc_core::SC_FS);
  EXPECT_EQ(now(), 2U);
  EXPECT_EQ(instant_of(sc_time(999, sc_core::SC_FS)), 2U);
  EXPECT_EQ(instant_of(sc_time(1000, sc_core::SC_FS)), 3U);
  alarm.ring_by(now());
  sc_core::sc_start();
  EXPECT_EQ(rung, sc_time(2, sc_core::SC_PS));
}

TEST(KernelTime, ACoarseResolutionIsRefused) {
  sc_core::sc_set_time_resolution(10, sc_core::SC_PS);
  EXPECT_THAT([] { const Alarm alarm([] {}); },
              ThrowsMessage<std::logic_error>(
                  "SystemC's time resolution is 10 ps; pvrdma needs 1 ps or finer"));
}

// 2^64 femtoseconds are 18,446.7 s.
TEST(KernelTime, AnAlarmBeyondTheKernelsRangeIsAnErrorUnlessCancelled) {
  sc_core::sc_set_time_resolution(1, sc_core::SC_FS);
  Alarm late([] { FAIL(); });
  Alarm early([&late] { late.cancel(); });
  late.ring_by(18'447 * kSecond);
  early.ring_by(18'446 * kSecond);
  sc_core::sc_start();
  EXPECT_EQ(now(), 18'446 * kSecond);

  late.ring_by(18'447 * kSecond);
  EXPECT_THAT([] { sc_core::sc_start(); },
              ThrowsMessage<sc_core::sc_report>(HasSubstr(
                  "18446.7 s that simulated time holds at SystemC's time resolution of 1 fs")));
}

}  // namespace
}  // namespace pvrdma
