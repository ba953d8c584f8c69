#include "sim/fabric/topology.h"

#include <gmock/gmock.h>

#include <cmath>
#include <memory>
#include <set>

#include "sim/fabric/frame_headers.h"
#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

SwitchParams leaves_and_spines(std::uint64_t leaves, std::uint64_t spines) {
  return {.buffer = 25000,
          .fabric = {.shape = Shape::leaf_spine, .leaves = leaves, .spines = spines}};
}

const SwitchParams kFatTree{.fabric = {.shape = Shape::fat_tree, .k = 4}};

/// Switches in a circle, with a node on each.
SwitchParams circle_of(std::uint32_t count) {
  Topology graph;
  for (std::uint32_t i = 0; i < count; ++i) {
    graph.switches.push_back("s" + std::to_string(i));
    graph.nodes.push_back({i});
    graph.trunks.push_back({i, (i + 1) % count, LinkParams().rate, LinkParams().delay});
  }
  return {.buffer = 25000, .fabric = {.graph = std::make_shared<Topology>(graph)}};
}

TEST(Topology, AFrameTakesTheTimeOfEachLinkAndSwitchOnAShortestPath) {
  TestNetwork net(16, {}, kFatTree);
  net[0].send(1, k100nsFrame);
  net[4].send(6, k100nsFrame);
  net[8].send(15, k100nsFrame, 3);
  sc_core::sc_start();
  EXPECT_EQ(net[1].received.at(0).at, (2 * 110 + 300) * kNanosecond);
  EXPECT_EQ(net[6].received.at(0).at, (4 * 110 + 3 * 300) * kNanosecond);
  EXPECT_EQ(net[15].received.at(2).at, (6 * 110 + 5 * 300 + 2 * 100) * kNanosecond);
  EXPECT_EQ(net.fabric.longest_path(), 5U);
}

TEST(Topology, EveryTierOfAFatTreeSpreadsItsFlows) {
  TestNetwork net(16, {}, kFatTree);
  for (; net[0].source_port < 400; ++net[0].source_port) net[0].send(15, 64);
  sc_core::sc_start();
  for (const char* core : {"core0", "core1", "core2", "core3"}) {
    const std::string down = core[4] < '2' ? ".to_aggregation6" : ".to_aggregation7";
    // Four standard deviations of a binomial.
    EXPECT_NEAR(net.count("switch." + (core + down), "switch.tx_frames"), 100, 35) << core;
  }
}

TEST(Topology, HashedFlowsCollideAsOftenAsRandomOnes) {
  for (const unsigned links : {4, 8}) {
    double used = 0;
    FlowKey key;
    for (std::uint64_t seed = 0; seed < 2000; ++seed) {
      std::set<std::uint64_t> chosen;
      for (unsigned port = 0; port < links; ++port) {
        key.source_port = static_cast<std::uint16_t>(port);
        chosen.insert(key.hash(seed) % links);
      }
      used += static_cast<double>(chosen.size()) / links / 2000;
    }
    EXPECT_NEAR(used, 1 - std::pow(1 - 1.0 / links, links), 0.012);
  }
}

TEST(Topology, FourNodesShareOneUplinkEquallyAndLoseNothing) {
  TestNetwork net(8, {}, leaves_and_spines(2, 1));
  for (std::size_t node = 0; node < 4; ++node) net[node].send(node + 4, k100nsFrame, 1000);
  sc_core::sc_start();
  for (std::size_t node = 0; node < 4; ++node) {
    EXPECT_EQ(numbers_from(net[node + 4], node), counting_to(1000));
    EXPECT_NEAR(to_ns(net[node + 4].received.back().at), 4 * 1000 * 100, 8000);
  }
}

TEST(Topology, PfcSharesAmongPortsAndNotAmongFlows) {
  TestNetwork net(6, {}, leaves_and_spines(2, 1));
  for (const std::size_t node : {0, 1, 2, 3}) net[node].send(5, k100nsFrame, 7000);
  sc_core::sc_start(1200, sc_core::SC_US);
  EXPECT_NEAR(numbers_from(net[5], 3).size(), 12000.0 / 2, 500);
  for (const std::size_t node : {0, 1, 2})
    EXPECT_NEAR(numbers_from(net[5], node).size(), 12000.0 / 6, 200);
}

TEST(Topology, AFlowToAnIdleNodeIsHeldToTheRateOfThoseOnItsPausedLink) {
  SwitchParams switches = leaves_and_spines(2, 1);
  switches.shared_buffer = 1 << 20;
  TestNetwork net(4, {}, switches);
  net[2].consume_time = kMicrosecond;
  net[0].send(2, k100nsFrame, 14000);
  net[1].send(3, k100nsFrame, 14000);
  sc_core::sc_start(10, sc_core::SC_MS);
  EXPECT_NEAR(net[2].received.size(), 10000, 10);
  EXPECT_NEAR(net[3].received.size(), 10000, 300);
}

TEST(Topology, ABroadcastReachesEachOtherNodeOnce) {
  TestNetwork net(16, {}, kFatTree);
  net[9].send({0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, 60);
  sc_core::sc_start();
  for (std::size_t node = 0; node < 16; ++node) EXPECT_EQ(net[node].received.size(), node != 9);
}

TEST(Deadlock, ACycleOfPausesIsNamed) {
  SwitchParams shared = circle_of(5);
  shared.shared_buffer = 1 << 19;
  std::deque<TestNetwork> nets;
  for (const SwitchParams& params : {circle_of(5), shared}) {
    TestNetwork& net = nets.emplace_back(5, LinkParams{}, params);
    for (std::size_t node = 0; node < 5; ++node) {
      net[node].traffic_class = 26 << 2;
      net[node].send((node + 2) % 5, k100nsFrame, 5000);
    }
  }
  sc_core::sc_start();
  for (const TestNetwork& net : nets) {
    const Failure failure = net.monitor.failure().value_or(Failure{});
    EXPECT_EQ(failure.kind, "deadlock");
    EXPECT_THAT(
        failure.message,
        testing::ContainsRegex("priority 3.*s0.to_s1.*s1.to_s2.*s2.to_s3.*s3.to_s4.*s4.to_s0"));
  }
}

TEST(Deadlock, LongPausesAllAroundACircleAreNoneIfEachWaitsForANode) {
  TestNetwork net(5, {}, circle_of(5));
  for (std::size_t node = 0; node < 5; ++node) {
    net[node].consume_time = 100 * kMicrosecond;
    net[node].send((node + 1) % 5, k100nsFrame, 200);
  }
  sc_core::sc_start();
  EXPECT_FALSE(net.monitor.failure());
  EXPECT_GT(net.count("switch.s4.to_s0", "switch.pauses_received"), 0U);
  EXPECT_EQ(numbers_from(net[0], 4), counting_to(200));
}

}  // namespace
}  // namespace pvrdma::sim
