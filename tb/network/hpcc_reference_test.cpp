// The model against HPCC's ns-3. docs/accuracy.md has the method.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include "tb/network/scenarios.h"

namespace pvrdma::sim {
namespace {

using Range = std::pair<double, double>;

void expect_within(double value, Range range, double share, double at_least = 0) {
  EXPECT_GE(value, range.first - std::max(share * range.first, at_least));
  EXPECT_LE(value, range.second + std::max(share * range.second, at_least));
}

TEST(SlowHpccSimulator, IncastsHaveItsGoodputAndQueues) {
  struct Case {
    std::string settings;
    int ms;
    Range gbps;
    Range peak_kb;
    Range mean_kb;
  };
  const std::string small = "--set switch.shared_buffer=4MiB --set switch.headroom=37500B";
  for (const Case& each :
       {Case{"--set src=1..2", 100, {95.7, 96.0}, {721, 768}, {178, 212}},
        Case{"", 100, {95.1, 95.4}, {2036, 2134}, {252, 256}},
        Case{small, 100, {95.1, 95.3}, {1925, 1964}, {250, 254}},
        Case{small + " --set cc.algorithm=none", 20, {96.39, 96.39}, {2124, 2124}, {2099, 2099}},
        Case{"--set cc.algorithm=hpcc", 20, {87.0, 87.0}, {350, 350}, {1.1, 1.1}}}) {
    SCOPED_TRACE(each.settings);
    const Json report = json_of("run hpcc-incast --set duration=" + std::to_string(each.ms) +
                                "ms " + each.settings);
    const double share =
        steady(report, "throughput_gbps", "total", each.ms) / (100.0 * 1024 / 1106);
    expect_within(share * 96.39, each.gbps, 0.02);
    expect_within(std::ranges::max(line_of(report, "queue_bytes", "peak")) / 1000, each.peak_kb,
                  0.25, 4);
    expect_within(steady(report, "queue_bytes", "mean", each.ms) / 1000, each.mean_kb, 0.25, 4);
  }
}

TEST(SlowHpccSimulator, TheLeafSpineHasItsSlowdownsInItsOrder) {
  struct Control {
    const char* name;
    std::array<std::array<Range, 3>, 5> groups;  ///< Median, 95th and 99th percentile.
  };
  // clang-format off
  const std::array<Control, 3> controls{{
      {"hpcc", {{{{{1.06, 1.07}, {2.09, 2.13}, {2.71, 2.84}}},
                 {{{1.13, 1.13}, {2.08, 2.14}, {2.76, 2.91}}},
                 {{{1.65, 1.65}, {2.87, 2.89}, {3.6, 3.8}}},
                 {{{2.48, 2.52}, {6.8, 7.5}, {16.0, 17.2}}},
                 {{{4.9, 5.3}, {15.8, 17.5}, {24, 27}}}}}},
      {"dcqcn", {{{{{4.1, 4.5}, {25, 28}, {38, 45}}},
                  {{{3.8, 4.1}, {24, 28}, {37, 47}}},
                  {{{3.9, 4.0}, {18, 21}, {27, 30}}},
                  {{{3.1, 3.3}, {11.4, 12.3}, {16.4, 18.5}}},
                  {{{4.6, 4.7}, {10.7, 12.6}, {14.0, 17.1}}}}}},
      {"none", {{{{{19, 23}, {67, 90}, {88, 121}}},
                 {{{18, 21}, {65, 92}, {82, 123}}},
                 {{{14.3, 16.9}, {47, 66}, {64, 86}}},
                 {{{7.3, 9.6}, {27, 35}, {36, 52}}},
                 {{{3.8, 4.7}, {9.6, 13.3}, {12.8, 19.1}}}}}}}};
  // clang-format on
  double of_the_better = 0;
  for (const Control& control : controls) {
    const Json groups =
        first_result(std::string("hpcc-leaf-spine --set cc.algorithm=") + control.name)
            .at("slowdown");
    for (std::size_t group = 0; group < control.groups.size(); ++group) {
      SCOPED_TRACE(control.name + groups.at(group).dump());
      for (std::size_t i = 0; i < 3; ++i)
        expect_within(groups[group].at(std::array{"p50", "p95", "p99"}[i]),
                      control.groups[group][i], 0.3);
    }
    EXPECT_GT(groups[0].at("p99"), of_the_better);
    of_the_better = groups[0].at("p99");
  }
}

}  // namespace
}  // namespace pvrdma::sim
