// Reliable connections on a wire that loses chosen packets.

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

/// 4.096 us times 2^4.
constexpr Time kTimeout4 = 65536 * kNanosecond;

TEST(Loss, ADropAtEveryPositionAndEveryPairOfPositions) {
  Rig rig;
  // The PSNs wrap during the first messages, and the rings many times.
  Pair pair(rig, {.mtu = 256, .send_psn = 0xFFFFFE, .timeout = 4},
            {.qp = {.send_depth = 2, .recv_depth = 2}, .cq_entries = 4});
  for (const WrOpcode opcode : kTransferOpcodes) {
    // Four data packets, and a READ request or an ACK.
    for (std::size_t first = 0; first < 5; ++first) {
      for (std::size_t second = first; second < 10; ++second) {
        SCOPED_TRACE(testing::Message() << "opcode " << static_cast<int>(opcode) << ", drops "
                                        << first << " and " << second);
        const Counter before = rig.counter(0, "roce.retransmits");
        rig.drop_numbers({first, second});
        ASSERT_NO_FATAL_FAILURE(pair.transfer(opcode, 1000));
        ASSERT_GT(rig.counter(0, "roce.retransmits"), before);
      }
    }
  }
}

TEST(Loss, AGapDrawsOneNakAndTheRequesterGoesBackToIt) {
  Rig rig;
  Pair pair(rig, {.mtu = 256});
  rig.drop_numbers({2});
  pair.transfer(WrOpcode::rdma_write, 2560);
  const std::vector<Sent> replies = rig.sent_by(1);
  ASSERT_EQ(replies.size(), 2U);
  EXPECT_EQ(replies[0].headers.syndrome, 0x60);
  EXPECT_EQ(replies[0].headers.psn.value(), 2U);
  const Sent resumed = rig.sent_by(0).at(10);
  EXPECT_EQ(resumed.headers.psn.value(), 2U);
  EXPECT_EQ(resumed.headers.opcode, Opcode::write_middle);
  EXPECT_EQ(rig.counter(0, "roce.timeouts"), 0U);
}

TEST(Loss, OfTheLastPacketOrItsAckTakesOneTimeoutAndDeliversOnce) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .timeout = 4});
  auto& [a, b] = pair;
  for (int i = 0; i < 8; ++i) b.post_receive(512);
  for (const std::size_t lost : {1, 2}) {
    rig.sent.clear();
    rig.drop_numbers({lost});
    EXPECT_EQ(a.run(a.request(WrOpcode::send, b, 512)), WcStatus::success);
    const std::vector<Sent> requests = rig.sent_by(0);
    ASSERT_EQ(requests.size(), 4U);
    EXPECT_GT(requests[2].at - requests[1].at, kTimeout4);
    EXPECT_LT(requests[2].at - requests[1].at, kTimeout4 + 2 * kMicrosecond);
    EXPECT_EQ(b.received().status, WcStatus::success);
    EXPECT_TRUE(sim::run_until_quiet(10 * kMicrosecond)) << "no timer may be left running";
    EXPECT_FALSE(b.receives.has_entry());
  }
  EXPECT_EQ(rig.counter(0, "roce.timeouts"), 2U);
}

TEST(Loss, AReadResumesWhereItBroke) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .send_psn = 10});
  rig.drop_numbers({3});
  pair.transfer(WrOpcode::rdma_read, 1500);
  const std::vector<Sent> requests = rig.sent_by(0);
  ASSERT_EQ(requests.size(), 2U);
  EXPECT_EQ(requests[1].headers.psn.value(), 12U);
  EXPECT_EQ(requests[1].headers.address, pair.b.mr.address(512));
  EXPECT_EQ(requests[1].headers.length, 988U);
  EXPECT_EQ(rig.sent_by(1).at(6).headers.opcode, Opcode::read_response_first);
}

TEST(Loss, AnAckThatPassesAnUnansweredAtomicRepeatsItWithoutExecutingIt) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  b.buffer.store<std::uint64_t>(0, 40);
  rig.drop = [count = 0](const Sent& packet) mutable {
    return packet.headers.opcode == Opcode::atomic_acknowledge && count++ == 0;
  };
  sim::SendRequest add = a.request(WrOpcode::atomic_fetch_and_add, b, 8, 1);
  add.compare_add = 2;
  a.post(add);
  a.post({.id = 2, .opcode = WrOpcode::rdma_write});
  EXPECT_EQ(a.sent().wr_id, 1U);
  EXPECT_EQ(a.buffer.load<std::uint64_t>(0), 40U);
  EXPECT_EQ(a.sent().wr_id, 2U);
  EXPECT_EQ(b.buffer.load<std::uint64_t>(0), 42U);
  EXPECT_EQ(rig.counter(0, "roce.timeouts"), 0U);
}

// Soft-RoCE would complete the READ on such an ACK, with no data.
TEST(Loss, TheAckOfADuplicateNeverNamesALaterRead) {
  Rig rig;
  Pair pair(rig, {.send_psn = 50});
  pair.transfer(WrOpcode::rdma_write, 0);
  pair.transfer(WrOpcode::rdma_read, 8);
  rig.system.fabric().inject(1, encode(rig.sent[0].route, rig.sent[0].headers));
  sim::run_until_quiet();
  ASSERT_EQ(rig.sent.size(), 5U);
  EXPECT_EQ(rig.sent[4].headers.opcode, Opcode::acknowledge);
  EXPECT_EQ(rig.sent[4].headers.psn.value(), 50U);
}

TEST(Loss, OfEverythingEndsInRetryExceededAndThenFlushes) {
  Rig rig{{"link.loss", "100%"}};
  for (const std::uint8_t retries : {0, 3, 7}) {
    Pair pair(rig, {.retries = retries});
    rig.sent.clear();
    for (int i = 0; i < 3; ++i) pair.a.post(pair.a.request(WrOpcode::rdma_write, pair.b, 8));
    EXPECT_EQ(pair.a.sent().status, WcStatus::retry_exc_err);
    EXPECT_EQ(pair.a.sent().status, WcStatus::wr_flush_err);
    EXPECT_EQ(pair.a.sent().status, WcStatus::wr_flush_err);
    EXPECT_EQ(rig.sent.size(), 3U * (retries + 1));
    EXPECT_EQ(pair.a.state(), QpState::err);
  }
}

TEST(Loss, RetriesReloadOnProgress) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .timeout = 4, .retries = 1});
  // Every third PSN is lost once, when it is next to be executed.
  rig.drop = [next = 1U](const Sent& packet) mutable {
    const bool lost = packet.node == 0 && packet.headers.psn.value() == next;
    if (lost) next += 3;
    return lost;
  };
  for (int i = 0; i < 12; ++i) pair.transfer(WrOpcode::rdma_write, 768);
  EXPECT_EQ(rig.counter(1, "roce.sequence_naks"), 12U);
}

TEST(Loss, WithTimeoutZeroWaitsForEverAndTheDumpSaysWhy) {
  Rig rig{{"link.loss", "100%"}};
  Pair pair(rig, {.send_psn = 77, .timeout = 0});
  pair.a.post({.opcode = WrOpcode::rdma_write});
  EXPECT_TRUE(sim::run_until_quiet(kMillisecond));
  EXPECT_EQ(rig.sent.size(), 1U);
  EXPECT_THAT(
      rig.system.adapter(0).dump_waiting(),
      testing::HasSubstr("send queue waits for the response to PSN 77, with no ACK timeout"));
  EXPECT_EQ(rig.system.adapter(1).dump_waiting(), "");
}

TEST(Loss, APausedPortSpendsNoRetries) {
  Rig rig;
  Pair pair(rig, {.timeout = 4});
  rig.system.fabric().pause_for_good(0);
  for (int i = 0; i < 60; ++i) pair.a.post(pair.a.request(WrOpcode::rdma_write, pair.b, 65536));
  EXPECT_TRUE(sim::run_until_quiet(kSecond));
  EXPECT_FALSE(pair.a.sends.has_entry());
  EXPECT_THAT(rig.system.adapter(0).dump_waiting(),
              testing::HasSubstr("the port, which is paused"));
}

}  // namespace
}  // namespace pvrdma::test
