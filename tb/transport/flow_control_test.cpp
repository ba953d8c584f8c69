// RNR, credits, ACK coalescing, fairness and the context cache.

#include <deque>

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

TEST(Rnr, TheWaitIsTheRespondersCode) {
  Rig rig;
  for (const auto& [code, wait_us] :
       std::vector<std::pair<std::uint8_t, Time>>{{0, 655360}, {1, 10}, {14, 1280}, {31, 491520}}) {
    End a(rig.host(0));
    End b(rig.host(1));
    a.qp.connect(b.qp.address(), {.rnr_retries = 1, .rnr_timer = 7});
    b.qp.connect(a.qp.address(), {.rnr_timer = code});
    rig.sent.clear();
    EXPECT_EQ(a.run({}), WcStatus::rnr_retry_exc_err);
    ASSERT_EQ(rig.sent.size(), 4U);
    EXPECT_EQ(rig.sent[1].headers.syndrome, 0x20 + code);
    EXPECT_EQ((rig.sent[2].at - rig.sent[1].at) / kMicrosecond, wait_us);
    EXPECT_EQ(b.state(), QpState::rts);
  }
}

TEST(Rnr, SevenRetriesNeverRunOutAndSixDo) {
  Rig rig;
  Pair patient(rig, {.retries = 0, .rnr_retries = 7, .rnr_timer = 1});
  patient.a.post({});
  sim::run_for(5 * kMillisecond);
  EXPECT_GT(rig.counter(1, "roce.rnr_naks"), 300U);
  EXPECT_THAT(rig.system.adapter(0).dump_waiting(),
              testing::HasSubstr("waits for a receive WQE at the peer"));
  patient.b.post_receive(0);
  EXPECT_EQ(patient.a.sent().status, WcStatus::success);

  Pair limited(rig, {.rnr_retries = 6, .rnr_timer = 1});
  rig.sent.clear();
  EXPECT_EQ(limited.a.run({}), WcStatus::rnr_retry_exc_err);
  EXPECT_EQ(rig.sent_by(0).size(), 7U);
}

TEST(Rnr, RetriesReloadOnProgress) {
  Rig rig;
  Pair pair(rig, {.rnr_retries = 1, .rnr_timer = 5});
  for (Counter i = 1; i <= 10; ++i) {
    pair.a.post({});
    ASSERT_TRUE(sim::run_until([&] { return rig.counter(1, "roce.rnr_naks") == i; }));
    pair.b.post_receive(0);
    ASSERT_EQ(pair.a.sent().status, WcStatus::success);
  }
}

TEST(Rnr, AWriteWithImmediateRepeatsOnlyItsLastPacket) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .rnr_timer = 5});
  pair.a.post(pair.a.request(WrOpcode::rdma_write_with_imm, pair.b, 700));
  sim::run_for(20 * kMicrosecond);
  pair.b.post_receive(0);
  EXPECT_EQ(pair.b.received().byte_len, 700U);
  EXPECT_EQ(rig.sent_by(0).size(), 4U);
  EXPECT_EQ(pair.b.bytes(700), pair.a.bytes(700));
}

TEST(Rnr, ASequenceNakBehindItDoesNotCutTheWaitShort) {
  Rig rig;
  Pair pair(rig, {.retries = 0, .rnr_timer = 14});
  pair.a.post({});
  sim::run_for(20 * kMicrosecond);
  rig.system.fabric().inject(
      0, encode(route_between(pair.b, pair.a), {.syndrome = 0x60, .dest_qpn = pair.a.qp.qpn()}));
  pair.b.post_receive(0);
  EXPECT_EQ(pair.a.sent().status, WcStatus::success);
  EXPECT_GT(rig.sent.at(2).at - rig.sent[1].at, 1280 * kMicrosecond);
}

TEST(Rnr, TheWaitEndsIfALateCopyIsAccepted) {
  Rig rig;
  Pair pair(rig, {.rnr_timer = 0});
  pair.a.post({});
  sim::run_for(20 * kMicrosecond);
  pair.b.post_receive(0);
  sim::run_for(20 * kMicrosecond);
  rig.system.fabric().inject(1, encode(rig.sent[0].route, rig.sent[0].headers));
  EXPECT_TRUE(sim::run_until_quiet(kMillisecond));
  EXPECT_EQ(pair.a.sent().status, WcStatus::success);
}

TEST(Credits, ComeWithReadResponsesToo) {
  Rig rig{{"link.delay", "10us"}};
  Pair pair(rig);
  for (int i = 0; i < 8; ++i) pair.b.post_receive(0);
  EXPECT_EQ(pair.a.run({.opcode = WrOpcode::rdma_read}), WcStatus::success);
  for (int i = 0; i < 8; ++i) pair.a.post({});
  sim::run_for(9 * kMicrosecond);
  EXPECT_EQ(rig.sent_by(0).size(), 1U + 8);
  sim::run_until_quiet();
}

TEST(Credits, HoldSendsBackButZeroDoesNotHang) {
  Rig rig;
  Pair pair(rig, {.rnr_timer = 10});
  auto& [a, b] = pair;
  for (int i = 0; i < 8; ++i) b.post_receive(0);
  for (int i = 0; i < 30; ++i) a.post({});
  sim::run_for(100 * kMicrosecond);
  // Seven receives are left after the first, and the code for six is the largest that is true.
  EXPECT_EQ(rig.sent_by(1).front().headers.syndrome, 5);
  EXPECT_EQ(rig.sent_by(0).size(), 8U + 1) << "one probe goes beyond the credit";
  for (int i = 0; i < 22; ++i) b.post_receive(0);
  for (int i = 0; i < 30; ++i) ASSERT_EQ(a.sent().status, WcStatus::success);
  EXPECT_EQ(rig.counter(1, "roce.rnr_naks"), 1U);
}

TEST(Credits, AreNotNeededForWrites) {
  Rig rig{{"link.delay", "10us"}};
  Pair pair(rig);
  for (int i = 0; i < 20; ++i) pair.a.post({.opcode = WrOpcode::rdma_write});
  sim::run_for(9 * kMicrosecond);
  EXPECT_EQ(rig.sent.size(), 20U);
  sim::run_until_quiet();
}

TEST(Acks, OneCoversAllThatArriveWithinItsDelay) {
  Rig rig{{"qp.ack_delay", "20us"}};
  Pair pair(rig);
  for (int i = 0; i < 20; ++i) pair.a.post({.opcode = WrOpcode::rdma_write});
  for (int i = 0; i < 20; ++i) ASSERT_EQ(pair.a.sent().status, WcStatus::success);
  ASSERT_EQ(rig.sent_by(1).size(), 1U);
  EXPECT_EQ(rig.sent.back().headers.msn.value(), 20U);
}

TEST(Acks, NeverPassTheResponsesOfAnEarlierRead) {
  Rig rig;
  Pair pair(rig, {.mtu = 256});
  pair.a.post(pair.a.request(WrOpcode::rdma_read, pair.b, 60000));
  pair.a.post({.opcode = WrOpcode::rdma_write});
  sim::run_until_quiet();
  const std::vector<Sent> responses = rig.sent_by(1);
  ASSERT_EQ(responses.size(), 236U);
  for (std::uint32_t psn = 0; psn < responses.size(); ++psn)
    ASSERT_EQ(responses[psn].headers.psn.value(), psn);
}

TEST(Scheduler, QpsOfOneEngineTakeTurns) {
  Rig rig{{"qp.send_engines", "1"}};
  std::deque<Pair> pairs;
  for (int i = 0; i < 3; ++i) pairs.emplace_back(rig, sim::Connection{.mtu = 1024});
  for (Pair& pair : pairs) {
    for (int i = 0; i < 4; ++i) pair.a.post(pair.a.request(WrOpcode::rdma_write, pair.b, 65536));
  }
  sim::run_until_quiet();
  const std::vector<Sent> packets = rig.sent_by(0);
  for (const Pair& pair : pairs) {
    const auto is_its = [&](const Sent& packet) {
      return packet.headers.dest_qpn == pair.b.qp.qpn();
    };
    EXPECT_EQ(std::count_if(packets.begin() + 200, packets.begin() + 500, is_its), 100);
  }
}

TEST(Scheduler, AQpOnAnotherEngineDoesNotWaitBehindABulkFlow) {
  Rig rig{{"qp.send_engines", "2"}, {"link.rate", "10Gbps"}};
  Pair bulk(rig);
  Pair other_engine(rig);
  Pair same_engine(rig);
  for (int i = 0; i < 30; ++i) bulk.a.post(bulk.a.request(WrOpcode::rdma_write, bulk.b, 65536));
  sim::run_for(50 * kMicrosecond);
  const auto latency_of = [](End& end) {
    const Time start = now();
    EXPECT_EQ(end.run({.opcode = WrOpcode::rdma_write}), WcStatus::success);
    return now() - start;
  };
  // A packet takes 3.3 us, and an engine's buffer holds 15.
  EXPECT_LT(latency_of(other_engine.a), 8 * kMicrosecond);
  EXPECT_GT(latency_of(same_engine.a), 45 * kMicrosecond);
  sim::run_until_quiet();
}

TEST(ContextCache, OfOneEntryStillMakesProgressAndTouchesNoMemory) {
  Rig rig{{"qp.cache_entries", "1"},
          {"qp.fetch_slots", "1"},
          {"dma.tlb_entries", "1"},
          {"dma.walkers", "1"}};
  std::deque<Pair> pairs;
  for (int i = 0; i < 6; ++i) pairs.emplace_back(rig);
  for (Pair& pair : pairs) {
    pair.b.post_receive(30000);
    pair.a.post(pair.a.request(WrOpcode::send, pair.b, 30000));
  }
  for (Pair& pair : pairs) {
    EXPECT_EQ(pair.a.sent().status, WcStatus::success);
    EXPECT_EQ(pair.b.received().status, WcStatus::success);
    EXPECT_EQ(pair.b.bytes(30000), pair.a.bytes(30000));
  }
  EXPECT_GE(rig.counter(0, "qp.cache_misses"), 6U);
  EXPECT_GE(rig.counter(1, "qp.cache_misses"), 5U);
}

TEST(ReceiveBuffer, ASlowHostPushesBackWithoutLoss) {
  Rig rig{{"node.1.pcie.lanes", "1"}, {"qp.rx_buffer", "16KiB"}, {"switch.buffer", "8KiB"}};
  Pair pair(rig);
  pair.transfer(WrOpcode::send, 65536);
  EXPECT_GT(rig.counter(1, "qp.rx_stalls"), 0U);
  EXPECT_EQ(rig.counter(0, "roce.retransmits"), 0U);
}

}  // namespace
}  // namespace pvrdma::test
