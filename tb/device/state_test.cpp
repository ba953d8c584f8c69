// The QP state machine, async events and CQ overflow.

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(QpStates, ErrorFlushesInOrderWhatIsQueuedAndWhatComesLater) {
  Rig rig;
  rig.drop = [](const Sent&) { return true; };
  Pair pair(rig);
  auto& [a, b] = pair;
  const auto post = [&pair](std::uint64_t id) {
    pair.a.post({.id = id, .opcode = WrOpcode::rdma_write, .flags = 0});
    pair.a.post_receive(8, id);
  };
  for (std::uint64_t id = 0; id < 50; ++id) post(id);
  a.qp.move_to(QpState::err);
  post(50);
  for (std::uint64_t id = 0; id <= 50; ++id) {
    for (const abi::Cqe& cqe : {a.sent(), a.received()}) {
      EXPECT_EQ(cqe.wr_id, id);
      EXPECT_EQ(cqe.status, WcStatus::wr_flush_err);
    }
  }
  EXPECT_TRUE(sim::run_until_quiet(kMillisecond));
  EXPECT_THAT(rig.take_events(0), IsEmpty());
}

TEST(QpStates, SqdFinishesWhatHasStartedAndHoldsTheRest) {
  Rig rig{{"link.delay", "20us"}};
  Pair pair(rig);
  auto& [a, b] = pair;
  a.post(a.request(WrOpcode::rdma_write, b, 8, 1));
  sim::run_for(5 * kMicrosecond);
  a.qp.modify({.qp_state = QpState::sqd, .en_sqd_async_notify = 1},
              abi::kQpState | abi::kQpEnSqdAsyncNotify);
  EXPECT_EQ(a.qp.query().sq_draining, 1);
  a.post(a.request(WrOpcode::rdma_write, b, 8, 2));
  EXPECT_EQ(a.sent().wr_id, 1U);
  sim::run_until_quiet();
  EXPECT_THAT(rig.take_events(0), ElementsAre(std::pair(EventType::sq_drained, a.qp.handle())));
  EXPECT_EQ(a.qp.query().sq_draining, 0);
  EXPECT_FALSE(a.sends.has_entry());
  EXPECT_THAT(rig.system.adapter(0).dump_waiting(), testing::HasSubstr("waits for state RTS"));
  a.qp.move_to(QpState::rts);
  EXPECT_EQ(a.sent().wr_id, 2U);
}

TEST(QpStates, TheFirstPacketInRtrEstablishesTheConnectionOnce) {
  Rig rig;
  End a(rig.host(0));
  End b(rig.host(1));
  a.qp.connect(b.qp.address());
  b.qp.connect(a.qp.address(), {.stop_at = QpState::rtr});
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(a.run(a.request(WrOpcode::rdma_write, b, 8)), WcStatus::success);
  EXPECT_THAT(rig.take_events(1), ElementsAre(std::pair(EventType::comm_est, b.qp.handle())));
}

TEST(QpStates, ResetAndReconnectedKeepsNothingOld) {
  Rig rig{{"option.recv_prefetch", "on"}};
  Pair pair(rig, {.mtu = 256, .timeout = 8});
  auto& [a, b] = pair;
  pair.transfer(WrOpcode::rdma_read, 100);
  // Leave half a message, cached receives, unacknowledged sends and a running timer behind.
  rig.drop = [count = 0](const Sent&) mutable { return ++count > 2; };
  for (std::uint64_t id = 100; id < 105; ++id) {
    b.post_receive(5000, id);
    a.post(a.request(WrOpcode::send, b, 5000, id));
  }
  sim::run_for(10 * kMicrosecond);
  a.qp.move_to(QpState::reset);
  b.qp.move_to(QpState::reset);
  EXPECT_TRUE(sim::run_until_quiet(100 * kMicrosecond));
  EXPECT_FALSE(a.sends.has_entry() || b.receives.has_entry());
  const abi::QpAttr attr = a.qp.query();
  EXPECT_EQ(attr.dest_qp_num + attr.timeout + attr.sq_psn + attr.qp_access_flags, 0U);

  rig.drop = nullptr;
  rig.sent.clear();
  sim::connect(a.qp, b.qp, {.mtu = 1024, .send_psn = 5000, .recv_psn = 7});
  b.post_receive(1500, 1);
  a.post(a.request(WrOpcode::send, b, 1500, 2));
  EXPECT_EQ(b.received().wr_id, 1U);
  EXPECT_EQ(a.sent().wr_id, 2U);
  ASSERT_EQ(rig.sent.size(), 3U);
  EXPECT_EQ(rig.sent[2].headers.psn.value(), 5001U);
  EXPECT_EQ(rig.sent[2].headers.msn.value(), 1U);
}

TEST(QpStates, QueryReturnsWhatWasSet) {
  Rig rig;
  Pair pair(rig, {.mtu = 512,
                  .send_psn = 0x1234567,
                  .recv_psn = 9,
                  .timeout = 3,
                  .retries = 4,
                  .rnr_retries = 5,
                  .rnr_timer = 6,
                  .rd_atomic = 2});
  const abi::QpAttr attr = pair.a.qp.query();
  EXPECT_EQ(attr.qp_state, QpState::rts);
  EXPECT_THAT(
      (std::array<std::uint32_t, 10>{
          attr.path_mtu, attr.sq_psn, attr.rq_psn, attr.timeout, attr.retry_cnt, attr.rnr_retry,
          attr.min_rnr_timer, attr.max_rd_atomic, attr.cap.max_send_wr, attr.cap.max_recv_sge}),
      ElementsAre(2, 0x234567, 9, 3, 4, 5, 6, 2, 64, 4));
  EXPECT_EQ(attr.dest_qp_num, pair.b.qp.qpn());
  EXPECT_EQ(attr.ah_attr.grh.dgid, pair.b.qp.address().gid);
}

TEST(QpStates, NumbersRiseAndWrapWhileHandlesAreUsedAgain) {
  Rig rig{{"device.first_qpn", "16777213"}};
  End end(rig.host(0));
  EXPECT_EQ(end.qp.qpn(), 0xFFFFFDU);
  for (const std::uint32_t qpn : {0xFFFFFEU, 2U, 3U}) {
    const sim::QueuePair qp(end.pd, end.sends, end.receives);
    EXPECT_EQ(qp.qpn(), qpn);
    EXPECT_EQ(qp.handle(), 3U);
  }
}

TEST(Events, OverflowOverwritesNothingAndFailsOnlyTheCqsUsers) {
  Rig rig;
  Pair bystander(rig);
  Pair pair(rig, {}, {.cq_entries = 4});
  auto& [a, b] = pair;
  for (std::uint64_t id = 0; id < 5; ++id) a.post(a.request(WrOpcode::rdma_write, b, 8, id));
  sim::run_until_quiet();
  EXPECT_THAT(rig.take_events(0), ElementsAre(std::pair(EventType::cq_err, a.sends.handle()),
                                              std::pair(EventType::qp_fatal, a.qp.handle())));
  EXPECT_TRUE(rig.diagnosed({"cq_overflow", "cqe of 4"}));
  for (std::uint64_t id = 0; id < 4; ++id) EXPECT_EQ(a.sent().wr_id, id);
  EXPECT_FALSE(a.sends.has_entry());
  bystander.transfer(WrOpcode::send, 8);
}

TEST(Events, NotificationsGoOnPastTheirRingsWrap) {
  Rig rig;
  Pair pair(rig);
  for (std::uint64_t i = 1; i <= 2100; ++i) {
    pair.a.sends.arm();
    ASSERT_EQ(pair.a.run({.opcode = WrOpcode::rdma_write}), WcStatus::success);
    sim::run_until_quiet();
    ASSERT_EQ(pair.a.sends.events(), i);
  }
}

TEST(Events, NotificationsWaitWhileTheirRingIsFull) {
  Rig rig;
  Pair pair(rig);
  rig.driver().interrupts().hold(true);
  for (std::uint64_t i = 0; i < 1100; ++i) {
    pair.a.sends.arm();
    ASSERT_EQ(pair.a.run({.opcode = WrOpcode::rdma_write}), WcStatus::success);
    sim::run_for(3 * kMicrosecond);
  }
  EXPECT_EQ(rig.driver().interrupts().cq_ring().buffer().load<std::uint32_t>(8), 1024U);
  rig.driver().interrupts().hold(false);
  sim::run_until_quiet();
  EXPECT_EQ(pair.a.sends.events(), 1100U);
}

TEST(Events, AsyncEventsKeepTheirOrderThroughAFullRingAndItsWrap) {
  Rig rig;
  Pair pair(rig);
  End second(rig.host(0));
  second.qp.connect(pair.b.qp.address());
  rig.driver().pci().mask_vector(1, true);
  std::vector<std::pair<EventType, std::uint32_t>> expected;
  for (int i = 0; i < 1100; ++i) {
    sim::QueuePair& qp = i % 3 == 0 ? pair.a.qp : second.qp;
    qp.modify({.qp_state = QpState::sqd, .en_sqd_async_notify = 1},
              abi::kQpState | abi::kQpEnSqdAsyncNotify);
    qp.move_to(QpState::rts);
    expected.emplace_back(EventType::sq_drained, qp.handle());
  }
  EXPECT_EQ(rig.driver().interrupts().async_ring().buffer().load<std::uint32_t>(8), 512U);
  EXPECT_TRUE(sim::run_until_quiet()) << "a ring that is never drained must not keep the run alive";
  rig.driver().pci().mask_vector(1, false);
  second.qp.modify({.qp_state = QpState::sqd, .en_sqd_async_notify = 1},
                   abi::kQpState | abi::kQpEnSqdAsyncNotify);
  expected.emplace_back(EventType::sq_drained, second.qp.handle());
  sim::run_until_quiet();
  EXPECT_EQ(rig.take_events(0), expected);
}

}  // namespace
}  // namespace pvrdma::test
