#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "model/core/random.h"
#include "sim/measure/histogram.h"
#include "sim/measure/latency_record.h"
#include "sim/measure/path_tracker.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

TEST(Histogram, QuantilesAreWithinATenthOfAPercentOfTheSortedValues) {
  Random random(3, "latencies");
  Histogram histogram;
  std::vector<Time> values(20000);
  double sum = 0;
  for (Time& value : values) {
    value = static_cast<Time>(std::exp(random.uniform() * 35));
    histogram.add(value);
    sum += static_cast<double>(value);
  }
  std::ranges::sort(values);
  std::vector<double> fractions;
  for (int i = 1; i <= 1000; ++i) fractions.push_back(i / 1000.0);
  const std::vector<Time> found = histogram.quantiles(fractions);
  ASSERT_EQ(found.size(), 1000);
  for (std::size_t i = 0; i < 1000; ++i) {
    const auto exact = static_cast<double>(values[20 * (i + 1) - 1]);
    EXPECT_NEAR(static_cast<double>(found[i]), exact, exact / 1000) << fractions[i];
  }
  EXPECT_EQ(histogram.min(), values.front());
  EXPECT_EQ(histogram.max(), values.back());
  EXPECT_NEAR(histogram.mean(), sum / 20000, sum * 1e-16);
}

Path::Spent spent_in(const Path& path, Stage wanted, std::uint32_t at = 0) {
  Path::Spent found;
  path.for_each([&](Stage stage, std::uint32_t node, const Path::Spent& spent) {
    if (stage == wanted && node == at) found = spent;
  });
  return found;
}

TEST(PathTracker, FollowsTheTrunkAndOneBranchAndIgnoresThePast) {
  Monitor monitor;
  PathTracker tracker(monitor);
  const OperationId trunk{1, 5, 0xFFFFFFFF, Branch::trunk};
  const OperationId after_wrap{1, 5, 2, Branch::trunk};
  tracker.open(trunk, {.start = 100, .branch = Branch::delivery});
  tracker.open(after_wrap, {.start = 100});
  monitor.report(Milestone{trunk, Stage::wire, 150});
  monitor.report(Milestone{trunk, Stage::transmit, 140});
  monitor.report(Milestone{trunk.on(Branch::completion), Stage::ack, 900});
  monitor.report(Milestone{trunk.on(Branch::delivery), Stage::payload_write, 170, kNever, 7});
  monitor.report(Milestone{{1, 5, 0, Branch::trunk}, Stage::wire, 999});

  const Path& path = *tracker.find(trunk);
  EXPECT_EQ(path.latency(), 70);
  EXPECT_EQ(spent_in(path, Stage::wire).time, 50);
  EXPECT_EQ(spent_in(path, Stage::payload_write, 7).wait, 20);
  tracker.close(trunk);
  EXPECT_EQ(tracker.find(trunk), nullptr);
  EXPECT_EQ(tracker.find(after_wrap)->latency(), 0);
}

TEST(Path, ChargesAFailedAttemptToRetry) {
  Path path;
  path.begin({});
  path.reach({{}, Stage::post, 10});
  path.reach({{}, Stage::wire, 30});
  path.reach({{}, Stage::retry, 1000});
  path.reach({{}, Stage::wire, 1020});
  EXPECT_EQ(spent_in(path, Stage::post).time, 10);
  EXPECT_EQ(spent_in(path, Stage::retry).time, 990);
  EXPECT_EQ(spent_in(path, Stage::wire).time, 20);
}

TEST(LatencyRecord, BreaksDownTheSlowestPercentApartFromTheMean) {
  LatencyRecord record("flow", {});
  Path path;
  for (int i = 0; i < 1000; ++i) {
    path.begin({});
    path.reach({{}, Stage::wire, 100 * kNanosecond});
    if (i % 200 == 0) path.reach({{}, Stage::interrupt, 1100 * kNanosecond});
    record.add(path);
  }
  Result result;
  record.report(result);
  EXPECT_DOUBLE_EQ(stage_ns(result.stages, "interrupt"), 5);
  EXPECT_NEAR(stage_ns(result.tail_stages, "interrupt"), 500, 1e-9);
  EXPECT_NEAR(stage_ns(result.tail_stages, "wire"), 100, 1e-9);
  EXPECT_NEAR(result.latency_ns.value().p99, 100, 0.1);
  EXPECT_NEAR(result.latency_ns.value().p999, 1100, 1.1);
}

}  // namespace
}  // namespace pvrdma::sim
