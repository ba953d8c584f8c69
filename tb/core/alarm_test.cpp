#include "model/core/alarm.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sysc/kernel/sc_dynamic_processes.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "model/core/delay_line.h"
#include "model/core/random.h"

namespace pvrdma {
namespace {

TEST(Alarm, RingsInOrderOfTimeThenOfConstruction) {
  Random random(1, "alarms");
  std::vector<std::pair<Time, int>> rung;
  std::vector<std::pair<Time, int>> expected;
  std::deque<Alarm> alarms;
  for (int i = 0; i < 200; ++i) alarms.emplace_back([&rung, i] { rung.emplace_back(now(), i); });
  for (int i = 199; i >= 0; --i) {
    const Time first = random.below(20);
    const Time second = random.below(20);
    alarms[i].ring_by(first);
    alarms[i].ring_by(second);
    if (i % 3 != 0) expected.emplace_back(std::min(first, second), i);
  }
  for (int i = 0; i < 200; i += 3) alarms[i].cancel();
  sc_core::sc_start();
  std::ranges::sort(expected);
  EXPECT_EQ(rung, expected);
}

TEST(Alarm, CancelledDoesNotProlongTheRun) {
  Alarm late([] { FAIL(); });
  Alarm early([&late] { late.cancel(); });
  late.ring_by(kSecond);
  early.ring_by(5);
  sc_core::sc_start();
  EXPECT_EQ(now(), 5U);
}

TEST(Alarm, TimeStopsBeforeItCouldWrap) {
  int rings = 0;
  Alarm repeat([&] {
    ++rings;
    repeat.ring_by(now() + kEndOfTime / 2);
  });
  repeat.ring_by(0);
  sc_core::sc_start();
  EXPECT_EQ(rings, 3);
  EXPECT_EQ(now(), kEndOfTime);
  EXPECT_GT(Alarm::next_due(), kEndOfTime);
}

TEST(Alarm, RunsAheadOfTheKernelOnlyUpToTheHorizon) {
  std::vector<std::pair<Time, Time>> seen;
  Alarm repeat([&] {
    seen.emplace_back(now(), sc_core::sc_time_stamp().value());
    EXPECT_EQ(instant_of(delay_until(now() + 3)), now() + 3);
    if (now() < 40) repeat.ring_by(now() + 10);
  });
  repeat.ring_by(10);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  Alarm::run_ahead_until(40);
  sc_core::sc_start();
  EXPECT_EQ(seen, (std::vector<std::pair<Time, Time>>{{10, 10}, {20, 10}, {30, 10}, {40, 40}}));
}

/// The kernel's time at each ring of an alarm that repeats every 10 ps.
std::vector<Time> rings_running_ahead(const std::function<void()>& on_ring) {
  std::vector<Time> kernel_times;
  Alarm repeat([&] {
    kernel_times.push_back(sc_core::sc_time_stamp().value());
    on_ring();
    if (now() < 60) repeat.ring_by(now() + 10);
  });
  repeat.ring_by(10);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  Alarm::run_ahead_until(kSecond);
  sc_core::sc_start();
  return kernel_times;
}

TEST(Alarm, DoesNotRunAheadOfAnotherProcess) {
  Time woken = 0;
  sc_core::sc_spawn([&woken] {
    sc_core::wait(35, sc_core::SC_PS);
    woken = now();
  });
  EXPECT_EQ(rings_running_ahead([] {}), (std::vector<Time>{10, 10, 10, 40, 40, 40}));
  EXPECT_EQ(woken, 35U);
}

TEST(Alarm, OvertakingAnEventThatAnAlarmNotifiedIsAnError) {
  sc_core::sc_event event;
  const auto notify_at_20 = [&event] {
    if (now() == 20) event.notify(delay_until(45));
  };
  EXPECT_THAT(
      [&] { rings_running_ahead(notify_at_20); },
      testing::ThrowsMessage<sc_core::sc_report>(testing::HasSubstr("ahead of the kernel")));
}

TEST(Alarm, AnAlarmMayEndRunningAheadToNotifyAnEvent) {
  sc_core::sc_event event;
  const auto notify_at_20 = [&event] {
    if (now() != 20) return;
    Alarm::run_ahead_until(0);
    event.notify(delay_until(45));
  };
  EXPECT_EQ(rings_running_ahead(notify_at_20), (std::vector<Time>{10, 10, 30, 40, 50, 60}));
}

TEST(DelayLine, NoItemOvertakesAnother) {
  std::vector<std::pair<Time, int>> seen;
  DelayLine<int> line([&seen](int& item) { seen.emplace_back(now(), item); });
  line.push(10, 1);
  line.push(5, 2);
  line.push(30, 3);
  sc_core::sc_start();
  EXPECT_EQ(seen, (std::vector<std::pair<Time, int>>{{10, 1}, {10, 2}, {30, 3}}));
}

}  // namespace
}  // namespace pvrdma
