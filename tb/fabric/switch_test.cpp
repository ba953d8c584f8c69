#include <gmock/gmock.h>

#include <vector>

#include "model/core/input_error.h"
#include "tb/fabric/test_network.h"

namespace pvrdma::sim {
namespace {

TEST(Switch, EachHopAddsACableItsLatencyAndWhatItStores) {
  TestNetwork one(2, {}, {.hops = 1});
  TestNetwork three(2, {}, {.hops = 3});
  TestNetwork cut(2, {}, {.hops = 3, .forwarding = Forwarding::cut_through});
  for (TestNetwork* net : {&one, &three, &cut}) (*net)[0].send(1, k100nsFrame);
  sc_core::sc_start();
  EXPECT_EQ(one[1].received.at(0).at, (2 * 110 + 300) * kNanosecond);
  EXPECT_EQ(three[1].received.at(0).at, (4 * 110 + 3 * 300) * kNanosecond);
  EXPECT_EQ(cut[1].received.at(0).at, (100 + 4 * 10 + 3 * 300) * kNanosecond + 3 * 5120);
}

TEST(Switch, CutThroughToAFasterPortEndsNoSoonerThanTheFrameCameIn) {
  TestNetwork net({{.rate = 10'000'000'000}, {}},
                  {.hops = 1, .forwarding = Forwarding::cut_through});
  net[0].send(1, k100nsFrame);
  sc_core::sc_start();
  EXPECT_EQ(net[1].received.at(0).at, (1000 + 2 * 10 + 300) * kNanosecond);
}

TEST(Switch, ShortFrameQueuesBehindALongOne) {
  TestNetwork net(2, {}, {.hops = 3});
  net[0].send(1, k100nsFrame);
  net[0].send(1, 125 - 24);
  sc_core::sc_start();
  EXPECT_EQ(net[1].received.at(1).at, net[1].received.at(0).at + 10 * kNanosecond);
  EXPECT_EQ(net[1].received.at(1).wait, 3 * 90 * kNanosecond);
}

TEST(Switch, IncastWithPfcIsLosslessWhateverTheCables) {
  std::deque<TestNetwork> nets;
  for (const Time delay : {Time{0}, 5 * kMicrosecond}) {
    for (const std::uint64_t hops : {1, 4}) {
      TestNetwork& net = nets.emplace_back(5, LinkParams{.delay = delay},
                                           SwitchParams{.hops = hops, .buffer = 8192});
      for (std::size_t node = 1; node < 5; ++node) {
        net[node].lead = (node - 1) * 400 * kNanosecond;
        net[node].send(0, k100nsFrame, 1000);
      }
    }
  }
  sc_core::sc_start();
  for (TestNetwork& net : nets) {
    for (std::size_t node = 1; node < 5; ++node) {
      EXPECT_EQ(numbers_from(net[0], node), counting_to(1000));
      EXPECT_GT(net.count("node." + std::to_string(node), "link.pauses_received"), 0U);
    }
  }
}

TEST(Switch, IncastWithPfcKeepsThePortBusyAndTheQueueShort) {
  TestNetwork net(5, {}, {.hops = 1, .buffer = 25000});
  for (std::size_t node = 1; node < 5; ++node) net[node].send(0, k100nsFrame, 500);
  sc_core::sc_start();
  EXPECT_EQ(net[0].received.back().at, (520 + 1999 * 100) * kNanosecond);
  // Each sender's buffer, the frame that overfills it, and five more in the 427 ns of a pause.
  EXPECT_LE(net.count("switch.port.0", "switch.peak_queue_bytes"), 4 * (25000 + 6 * 1250U));
}

TEST(Switch, IncastWithoutPfcDropsWhatTheBufferCannotHold) {
  TestNetwork net(3, {}, {.hops = 1, .buffer = 12500, .pfc = false});
  net[1].send(0, k100nsFrame, 100);
  net[2].send(0, k100nsFrame, 100);
  sc_core::sc_start();
  // 100 leave while they arrive, and the buffer holds ten.
  EXPECT_NEAR(net[0].received.size(), 110, 1);
  EXPECT_EQ(net.count("switch.port.0", "switch.dropped"), 200 - net[0].received.size());
  EXPECT_EQ(net.count("switch.port.0", "switch.peak_queue_bytes"), 12500U);
}

TEST(Switch, PauseSpreadsFromASlowReceiverToItsSenderAlone) {
  TestNetwork net(4, {}, {.hops = 1, .buffer = 16384});
  net[0].consume_time = kMicrosecond;
  net[1].send(0, k100nsFrame, 100);
  net[2].send(3, k100nsFrame, 100);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[0], 1), counting_to(100));
  EXPECT_GT(net.count("switch.port.0", "switch.pauses_received"), 0U);
  EXPECT_GT(net.count("node.1", "link.pauses_received"), 0U);
  EXPECT_EQ(net[3].received.back().at, (520 + 99 * 100) * kNanosecond);
}

TEST(Switch, BroadcastReachesAllOthersAndAnUnknownAddressNobody) {
  TestNetwork net(3, {}, {.hops = 1});
  net[1].send({0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, 60);
  net[1].send(3, 60);
  net[1].send({4, 0, 0, 0, 0, 1}, 60);
  sc_core::sc_start();
  EXPECT_EQ(numbers_from(net[0], 1), counting_to(1));
  EXPECT_EQ(numbers_from(net[2], 1), counting_to(1));
  EXPECT_TRUE(net[1].received.empty());
  EXPECT_EQ(net.count("switch.port.1", "switch.unroutable"), 2U);
}

TEST(Switch, AFrameCostsOneAlarmAmong256Ports) {
  TestNetwork net(256, {}, {.hops = 2});
  for (std::size_t node = 0; node < 256; ++node) net[node].send((node + 1) % 256, k100nsFrame, 10);
  sc_core::sc_start();
  for (std::size_t node = 0; node < 256; ++node) EXPECT_EQ(net[node].received.size(), 10U);
  EXPECT_EQ(Alarm::rings(), 256U * (11 + 10));
}

TEST(Switch, ThreeNodesNeedOne) {
  EXPECT_THAT([] { Fabric::check(std::vector<LinkParams>(3), {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("switch.hops")));
}

}  // namespace
}  // namespace pvrdma::sim
