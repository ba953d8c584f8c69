#include <memory>

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Two senders on node 0, whose peers on node 1 share a receive queue.
class SharedQueue : public testing::Test {
 protected:
  SharedQueue() {
    sim::connect(first.qp, first_peer);
    sim::connect(second.qp, second_peer);
  }
  void post_receives(std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i)
      ASSERT_TRUE(srq->post_recv({i, server.mr.sge(i * 8192, 8192)}));
  }
  static WcStatus send(End& from, std::uint32_t length) {
    return from.run({.sges = from.mr.sge(0, length)});
  }

  Rig rig;
  End first{rig.host(0)};
  End second{rig.host(0)};
  End server{rig.host(1)};
  std::unique_ptr<sim::SharedReceiveQueue> srq =
      std::make_unique<sim::SharedReceiveQueue>(server.pd, 8);
  sim::QueuePair first_peer{server.pd, server.sends, server.receives, {}, srq.get()};
  sim::QueuePair second_peer{server.pd, server.sends, server.receives, {}, srq.get()};
};

TEST_F(SharedQueue, InterleavedMessagesEachGetTheirOwnBuffer) {
  post_receives(2);
  first.post({.sges = first.mr.sge(0, 8000)});
  second.post({.sges = second.mr.sge(0, 8000)});
  for (int i = 0; i < 2; ++i) {
    const abi::Cqe cqe = server.received();
    EXPECT_EQ(server.bytes(8000, cqe.wr_id * 8192),
              (cqe.qp == first_peer.handle() ? first : second).bytes(8000));
  }
  EXPECT_EQ(first.sent().status, WcStatus::success);
  EXPECT_EQ(second.sent().status, WcStatus::success);
  EXPECT_EQ(rig.sent.back().headers.syndrome, 31);
}

TEST_F(SharedQueue, TheLimitEventComesOnceBelowTheLimit) {
  post_receives(5);
  srq->set_limit(3);
  EXPECT_EQ(srq->query().srq_limit, 3U);
  send(first, 8);
  send(second, 8);
  EXPECT_THAT(rig.take_events(1), IsEmpty());
  send(first, 8);
  send(first, 8);
  EXPECT_THAT(rig.take_events(1),
              ElementsAre(std::pair(EventType::srq_limit_reached, srq->handle())));
  EXPECT_EQ(srq->query().srq_limit, 0U);
}

TEST_F(SharedQueue, AQpInErrorSaysSoOnceAndLeavesTheEntriesToOthers) {
  post_receives(1);
  first_peer.move_to(QpState::err);
  first_peer.move_to(QpState::err);
  EXPECT_THAT(rig.take_events(1),
              ElementsAre(std::pair(EventType::qp_last_wqe_reached, first_peer.handle())));
  EXPECT_EQ(send(second, 8), WcStatus::success);
  EXPECT_EQ(server.received().status, WcStatus::success);
}

TEST_F(SharedQueue, AQpThatStopsInMidMessageGivesItsSlotBackAndReportsItsLastCqeFirst) {
  post_receives(2);
  rig.drop = [](const Sent& packet) { return packet.headers.opcode == Opcode::send_last; };
  first.post({.sges = first.mr.sge(0, 8000)});
  second.post({.sges = second.mr.sge(0, 8000)});
  sim::run_for(20 * kMicrosecond);
  second_peer.move_to(QpState::reset);
  EXPECT_EQ(srq->ring().load<std::uint32_t>(12), 2U);

  bool cqe_was_there = false;
  sim::Buffer& events = rig.driver(1).interrupts().async_ring().buffer();
  events.watch([&](std::uint64_t offset, auto) {
    cqe_was_there |= offset == 4096 && server.receives.has_entry();
  });
  first_peer.move_to(QpState::err);
  events.watch({});
  EXPECT_TRUE(cqe_was_there);
}

TEST_F(SharedQueue, ACorruptIndexStopsItsUsers) {
  srq->ring().store<std::uint32_t>(8, 9);
  server.context.ring(8, 1U << 30 | srq->handle());
  EXPECT_EQ(rig.take_events(1).at(0), std::pair(EventType::srq_err, srq->handle()));
  EXPECT_TRUE(rig.diagnosed({"SRQ", "prod_tail is 9", "at most 8"}));
  EXPECT_EQ(second_peer.query().qp_state, QpState::err);
  EXPECT_EQ(server.state(), QpState::reset);
}

TEST_F(SharedQueue, DestroyedUnderTrafficItStopsItsUsers) {
  post_receives(8);
  for (int i = 0; i < 30; ++i) first.post({.sges = first.mr.sge(0, 8000)});
  srq.reset();
  EXPECT_EQ(first_peer.query().qp_state, QpState::err);
  EXPECT_TRUE(sim::run_until_quiet());
  EXPECT_TRUE(rig.diagnosed({"destroyed_in_use", "2 users"}));
}

}  // namespace
}  // namespace pvrdma::test
