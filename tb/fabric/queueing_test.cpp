#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "model/core/input_error.h"
#include "sim/fabric/ecn_marker.h"
#include "sim/fabric/frame_headers.h"
#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

void flood(TestNetwork& net, std::size_t node, unsigned priority, unsigned frames) {
  net[node].traffic_class = priority << 5;
  net[node].send(0, k100nsFrame, frames);
}

TEST(SharedBuffer, EachCongestedPortHoldsItsDynamicThreshold) {
  constexpr double kPool = (2 << 20) - 9 * (4096 + 20000);
  std::deque<TestNetwork> nets;
  for (const std::size_t senders : {2, 8}) {
    TestNetwork& net = nets.emplace_back(
        9, LinkParams{}, SwitchParams{.hops = 1, .shared_buffer = 2 << 20, .headroom = 20000});
    for (std::size_t node = 1; node <= senders; ++node) flood(net, node, 3, 1000);
  }
  sc_core::sc_start();
  for (const TestNetwork& net : nets) {
    const double senders = static_cast<double>(net.nodes[0].received.size()) / 1000;
    const double each = kPool / 8 / (1 + senders / 8) + 4096;
    // Beyond it, each sends five frames while its pause is on the way.
    EXPECT_NEAR(net.count("switch.port.0", "switch.peak_queue_bytes") / senders, each + 3125, 3750);
    EXPECT_EQ(net.count("switch.port.0", "switch.dropped"), 0U);
  }
}

TEST(SharedBuffer, WithoutPfcAQueueStopsAtItsThreshold) {
  TestNetwork net(3, {},
                  {.hops = 1, .pfc = false, .shared_buffer = 1 << 20, .alpha = 1, .reserve = 0});
  flood(net, 1, 0, 1000);
  flood(net, 2, 0, 1000);
  sc_core::sc_start();
  EXPECT_NEAR(net.count("switch.port.0", "switch.peak_queue_bytes"), 1 << 19, 1250);
  EXPECT_EQ(net.count("switch.port.0", "switch.dropped"), 2000 - net[0].received.size());
}

TEST(SharedBuffer, HeadroomOfARoundTripLosesNothingAndHalfOfItDoes) {
  constexpr std::uint64_t kRoundTrip = 2 * 5 * 12500;
  std::deque<TestNetwork> nets;
  for (const std::uint64_t headroom : {std::uint64_t{0}, kRoundTrip + 8750, kRoundTrip / 2}) {
    TestNetwork& net =
        nets.emplace_back(9, LinkParams{.delay = 5 * kMicrosecond},
                          SwitchParams{.hops = 1, .shared_buffer = 3 << 20, .headroom = headroom});
    for (std::size_t node = 1; node < 9; ++node) flood(net, node, 3, 500);
  }
  sc_core::sc_start();
  EXPECT_EQ(nets[0][0].received.size(), 4000U);
  EXPECT_EQ(nets[1][0].received.size(), 4000U);
  EXPECT_GT(nets[2].count("switch.port.0", "switch.dropped"), 100U);
}

TEST(SharedBuffer, OneThatItsHeadroomFillsIsRefused) {
  EXPECT_THAT(
      [] { Fabric::check(std::vector<LinkParams>(32), {.hops = 1, .shared_buffer = 1 << 20}); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("leaves no pool")));
}

TEST(Priorities, AHigherOneWaitsOnlyForTheFrameOnTheWire) {
  TestNetwork net(4, {}, {.hops = 1});
  flood(net, 1, 0, 1000);
  flood(net, 2, 0, 1000);
  flood(net, 3, 5, 500);
  sc_core::sc_start();
  for (const TestNode::Received& frame : net[0].received) {
    if (frame.sender() == 3) {
      EXPECT_LE(frame.wait, 100 * kNanosecond);
    }
  }
  EXPECT_EQ(net[0].received.size(), 2500U);
  EXPECT_EQ(net.count("node.3", "link.pauses_received"), 0U);
}

TEST(Priorities, WeightsShareTheBytesWhateverTheFramesSizes) {
  TestNetwork net(3, {}, {.hops = 1, .strict_from = 8, .weights = {1, 1, 3, 1, 1, 1, 1, 1}});
  flood(net, 1, 2, 4000);
  net[2].send(0, 4 * k100nsFrame, 1000);
  sc_core::sc_start(400, sc_core::SC_US);
  EXPECT_NEAR(numbers_from(net[0], 1).size(), 3000, 40);
  EXPECT_NEAR(numbers_from(net[0], 2).size(), 250, 10);
}

TEST(Priorities, APausedOneLetsAnotherPassOnItsLink) {
  TestNetwork net(
      4, {}, {.buffer = 25000, .fabric = {.shape = Shape::leaf_spine, .leaves = 2, .spines = 1}});
  net[0].consume_time = kMillisecond;
  flood(net, 2, 5, 500);
  net[3].send(1, k100nsFrame, 2000);
  sc_core::sc_start(250, sc_core::SC_US);
  EXPECT_GT(net.count("switch.leaf1.to_spine0", "switch.pauses_received"), 0U);
  EXPECT_EQ(net[1].received.size(), 2000U);
}

struct PauseLog : Observer {
  void on_frame(std::span<const std::uint8_t> bytes, Time at) override {
    if (bytes[12] == 0x88 && bytes[13] == 0x08) times.push_back(at);
  }
  std::vector<Time> times;
};

TEST(Pause, ItIsRepeatedBeforeItsQuantaRunOut) {
  TestNetwork net(2, {});
  PauseLog log;
  net.monitor.subscribe(log, Monitor::kFrames);
  net[1].consume_time = 2 * kMillisecond;
  net[0].send(1, k100nsFrame, 2);
  sc_core::sc_start();
  EXPECT_GE(log.times.back(), 2 * kMillisecond);
  for (std::size_t i = 1; i < log.times.size(); ++i)
    EXPECT_LT(log.times[i] - log.times[i - 1], Time{0xffff} * 5120);
  EXPECT_EQ(net.count("node.1", "link.pauses_sent"), 1U);
}

FrameRef ipv4_frame(std::uint8_t traffic_class, std::uint16_t checksum = 0) {
  std::vector<std::uint8_t> bytes(64);
  bytes[12] = 0x08;
  bytes[15] = traffic_class;
  bytes[24] = checksum >> 8;
  bytes[25] = checksum;
  return Frame::copy_of(bytes);
}

TEST(Ecn, TheChanceOfAMarkFollowsTheQueue) {
  Monitor monitor;
  EcnMarker marker({.kmin = 1000, .kmax = 5000, .pmax = 0.2}, 2, Scope(monitor, "port"), 1);
  const auto share_marked = [&](std::uint8_t traffic_class, std::uint64_t queue) {
    double marked = 0;
    for (int i = 0; i < 10000; ++i) {
      FrameRef frame = ipv4_frame(traffic_class);
      marker.pass(frame, queue, 0);
      marked += frame->bytes()[15] == 3 ? 1 : 0;
    }
    return marked / 10000;
  };
  EXPECT_EQ(share_marked(2, 2000), 0);
  EXPECT_NEAR(share_marked(2, 4000), 0.05, 0.009);
  EXPECT_NEAR(share_marked(1, 10000), 0.2, 0.016);
  EXPECT_EQ(share_marked(2, 10001), 1);
  EXPECT_EQ(share_marked(0, 10001), 0);
}

TEST(Ecn, AMarkKeepsTheSumOfTheHeader) {
  for (const unsigned ecn : {1, 2}) {
    for (unsigned checksum = 0; checksum < 0xffff; ++checksum) {
      const FrameRef frame = ipv4_frame(ecn, checksum);
      const std::span<std::uint8_t> bytes = frame->bytes();
      mark_congestion(bytes);
      ASSERT_EQ((bytes[15] + (bytes[24] << 8U | bytes[25])) % 0xffffU, (ecn + checksum) % 0xffff);
    }
  }
}

}  // namespace
}  // namespace pvrdma::sim
