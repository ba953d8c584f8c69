#include "sim/fabric/cable.h"

#include <gtest/gtest.h>

#include <bit>
#include <vector>

#include "sim/fabric/frame_headers.h"
#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

TEST(Cable, OverheadIs82BytesForRoceAnd26ForInfiniBand) {
  std::vector<std::uint8_t> frame(14 + 20 + 8 + 12 + 1000 + 4);
  frame[12] = 0x08;
  EXPECT_EQ(wire_bytes(frame, Framing::roce), 1082U);
  EXPECT_EQ(wire_bytes(frame, Framing::infiniband), 1026U);
  frame.resize(42);
  EXPECT_EQ(wire_bytes(frame, Framing::roce), 84U);
}

TEST(Cable, FramesArriveBackToBackAfterTheDelayAndCostNoAlarm) {
  TestNetwork net(2, {.delay = kMicrosecond});
  net[0].send(1, k100nsFrame, 50);
  net[1].send(0, k100nsFrame);
  sc_core::sc_start();
  ASSERT_EQ(numbers_from(net[1], 0), counting_to(50));
  for (unsigned i = 0; i < 50; ++i)
    EXPECT_EQ(net[1].received[i].at, (1100 + 100 * i) * kNanosecond);
  EXPECT_EQ(net[0].received.at(0).at, 1100 * kNanosecond);
  EXPECT_EQ(Alarm::rings(), 51U + 2U) << "only the senders' own";
  EXPECT_EQ(net.monitor.components().at("node.0").resources.at("link.tx").busy, 5 * kMicrosecond);
}

TEST(Cable, OverheadSlowsEveryCableOnThePath) {
  TestNetwork net(2, {.delay = 0, .overhead = 0.2}, {.hops = 2, .latency = 0});
  net[0].send(1, k100nsFrame);
  sc_core::sc_start();
  EXPECT_EQ(net[1].received.at(0).at, 3 * 125 * kNanosecond);
}

TEST(Cable, QueueingInsideTheSenderCountsForItsOwnPortAlone) {
  TestNetwork net(2, {}, {.hops = 1});
  net[0].own_wait = kMicrosecond;
  net[0].send(1, k100nsFrame, 3);
  sc_core::sc_start();
  const auto& components = net.monitor.components();
  EXPECT_EQ(components.at("node.0").resources.at("link.tx").waited, 3 * kMicrosecond);
  EXPECT_EQ(components.at("switch.port.1").resources.at("switch.tx").waited, 0U);
}

TEST(Cable, FrameOfferedFarAheadStillLeavesOnTime) {
  TestNetwork net(2, {.delay = 0});
  net[0].lead = 5 * kMicrosecond;
  net[0].send(1, k100nsFrame);
  sc_core::sc_start();
  EXPECT_EQ(net[1].received.at(0).at, 5100 * kNanosecond);
  EXPECT_EQ(net[1].received.at(0).wait, 0U);
}

TEST(Cable, SlowReceiverPausesTheSenderAndLosesNothing) {
  TestNetwork net(2, {.delay = 500 * kNanosecond});
  net[1].consume_time = kMicrosecond;
  net[0].send(1, k100nsFrame, 200);
  sc_core::sc_start(50, sc_core::SC_US);
  // A round trip holds ten frames, and one more is under way at each end.
  EXPECT_LE(net[0].offered(), net[1].received.size() + 14);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[1], 0), counting_to(200));
  EXPECT_GT(net.count("node.1", "link.pauses_sent"), 0U);
  EXPECT_EQ(net.count("node.0", "link.pauses_received"), net.count("node.1", "link.pauses_sent"));
  EXPECT_EQ(net[1].received[1].held, 900 * kNanosecond);
}

TEST(Cable, WithoutPfcASlowReceiverDropsWhatArrivesWhileItIsFull) {
  TestNetwork net(2, {}, {.pfc = false});
  net[1].consume_time = 250 * kNanosecond;
  net[0].send(1, k100nsFrame, 9);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[1], 0), (std::vector<unsigned>{0, 3, 6}));
  EXPECT_EQ(net.count("node.1", "link.rx_dropped"), 6U);
}

TEST(Cable, FramesStillOnALongCableAreNeitherDroppedNorLate) {
  TestNetwork net(2, {.delay = kMillisecond}, {.pfc = false});
  net[1].consume_time = 50 * kNanosecond;
  net[0].send(1, k100nsFrame, 100);
  sc_core::sc_start();
  ASSERT_EQ(numbers_from(net[1], 0), counting_to(100));
  EXPECT_EQ(net[1].received.back().at, kMillisecond + 10 * kMicrosecond);
}

TEST(Faults, LossHasItsRateAndDependsOnTheSeedAlone) {
  TestNetwork plain(2, {.loss = 0.1});
  TestNetwork busy(2, {.loss = 0.1, .corruption = 0.5});
  TestNetwork reseeded(2, {.loss = 0.1}, {}, 2);
  for (TestNetwork* net : {&plain, &busy, &reseeded}) (*net)[0].send(1, 64, 5000);
  busy[1].send(0, 64, 100);
  sc_core::sc_start();
  const Counter lost = plain.count("node.0", "link.lost");
  EXPECT_NEAR(lost, 500, 4 * 21.2);
  EXPECT_EQ(plain[1].received.size(), 5000 - lost);
  EXPECT_TRUE(std::ranges::equal(plain[1].received, busy[1].received, {}, &TestNode::Received::at,
                                 &TestNode::Received::at));
  EXPECT_NE(numbers_from(plain[1], 0), numbers_from(reseeded[1], 0));
}

TEST(Faults, CorruptionFlipsOneBitBehindTheEthernetHeader) {
  TestNetwork net(2, {.corruption = 1});
  net[0].send(1, 64, 100);
  sc_core::sc_start();
  ASSERT_EQ(net[1].received.size(), 100U);
  for (std::size_t i = 0; i < 100; ++i) {
    int flipped = 0;
    for (std::size_t at = 14; at < 64; ++at) {
      flipped += std::popcount<unsigned>(net[1].received[i].bytes[at] ^ net[0].sent[i][at]);
    }
    EXPECT_EQ(flipped, 1);
  }
}

TEST(Faults, DuplicatesFollowTheirOriginals) {
  TestNetwork net(2, {.duplication = 1});
  net[0].send(1, 64, 3);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[1], 0), (std::vector<unsigned>{0, 0, 1, 1, 2, 2}));
}

TEST(Faults, ReorderingLosesNothing) {
  TestNetwork net(2, {.reordering = 0.2});
  net[0].send(1, k100nsFrame, 200);
  sc_core::sc_start();
  std::vector<unsigned> numbers = numbers_from(net[1], 0);
  EXPECT_FALSE(std::ranges::is_sorted(numbers));
  std::ranges::sort(numbers);
  EXPECT_EQ(numbers, counting_to(200));
}

TEST(Hooks, TapDropsInjectionArrivesAndAPausedPortStaysSilent) {
  TestNetwork net(2, {});
  net.fabric.set_tap([](std::size_t node, auto frame) { return node != 0 || frame[19] != 1; });
  net.fabric.pause_for_good(1);
  net[0].send(1, 64, 3);
  net[1].send(0, 64, 3);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[1], 0), (std::vector<unsigned>{0, 2}));
  EXPECT_TRUE(net[0].received.empty());
  EXPECT_EQ(net[1].offered(), 1U);
  net.fabric.inject(0, net[1].sent[2]);
  EXPECT_EQ(numbers_from(net[0], 1), std::vector<unsigned>{2});
}

}  // namespace
}  // namespace pvrdma::sim
