#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

WcStatus send_datagram(End& from, const abi::UdOperands& to, std::uint32_t length) {
  return from.run({.opcode = WrOpcode::send_with_imm,
                   .sges = from.mr.sge(0, length),
                   .immediate = 77,
                   .to = &to});
}

TEST(Datagram, ArrivesBehindItsIpv4Header) {
  Rig rig;
  Pair pair(rig, {}, kDatagramEnds);
  auto& [a, b] = pair;
  b.post_receive(4136);
  EXPECT_EQ(send_datagram(a, a.qp.route_to(b.qp.address()), 4096), WcStatus::success);
  const abi::Cqe cqe = b.received();
  EXPECT_EQ(cqe.byte_len, 4136U);
  EXPECT_EQ(cqe.src_qp, a.qp.qpn());
  EXPECT_EQ(cqe.wc_flags, 0x03U);
  EXPECT_EQ(cqe.imm_data, 77U);
  EXPECT_EQ(b.bytes(20), Bytes(20, 0));
  EXPECT_EQ(b.bytes(1, 20), Bytes{0x45});
  EXPECT_EQ(b.bytes(8, 32), (Bytes{10, 0, 0, 1, 10, 0, 0, 2}));
  EXPECT_EQ(b.bytes(4096, 40), a.bytes(4096));
  EXPECT_EQ(rig.sent.size(), 1U);
}

TEST(Datagram, Qp1TellsTheKernelTheHeaderType) {
  Rig rig;
  Pair pair(rig, {}, {.qp = {.type = abi::QpType::gsi}, .owner = sim::Owner::kernel});
  auto& [a, b] = pair;
  EXPECT_EQ(a.qp.qpn(), 1U);
  b.post_receive(296);
  // Bit 31 of the Q_Key means the sender's own, which here is the same.
  EXPECT_EQ(send_datagram(a, a.qp.route_to(b.qp.address(0), 0x80000000, 0), 256),
            WcStatus::success);
  const abi::Cqe cqe = b.received();
  EXPECT_EQ(rig.sent[0].headers.qkey, 0x80010000U);
  EXPECT_EQ(cqe.byte_len, 296U);
  EXPECT_EQ(cqe.wc_flags, 0x43U);
  EXPECT_EQ(cqe.network_hdr_type, 2);
  EXPECT_EQ(cqe.port_num, 1);
  EXPECT_EQ(b.bytes(1, 6), Bytes{17});
  EXPECT_EQ(b.buffer.load<abi::Gid>(24), b.qp.address(0).gid);

  EXPECT_THROW(sim::QueuePair(a.pd, a.sends, a.receives, {.type = abi::QpType::gsi}),
               sim::DeviceError);
  EXPECT_TRUE(rig.diagnosed({"qp_type", "limit is 1"}));
}

TEST(Datagram, IsDroppedWithoutAReceiveOrWithTheWrongQkey) {
  Rig rig;
  Pair pair(rig, {}, kDatagramEnds);
  auto& [a, b] = pair;
  EXPECT_EQ(send_datagram(a, a.qp.route_to(b.qp.address()), 8), WcStatus::success);
  sim::run_until_quiet();
  EXPECT_EQ(rig.counter(1, "roce.datagrams_dropped"), 1U);
  b.post_receive(100);
  EXPECT_EQ(send_datagram(a, a.qp.route_to(b.qp.address(), 5), 8), WcStatus::success);
  sim::run_until_quiet();
  EXPECT_TRUE(rig.diagnosed({"Q_Key 0x5", "0x11111111"}));
  EXPECT_EQ(rig.driver(1).query_port().qkey_viol_cntr, 1U);
  EXPECT_FALSE(b.receives.has_entry());
  EXPECT_TRUE(rig.sent_by(1).empty());
}

TEST(Datagram, TooLongForItsReceiveFailsThatAlone) {
  Rig rig;
  Pair pair(rig, {}, kDatagramEnds);
  auto& [a, b] = pair;
  b.post_receive(47);
  b.post_receive(48);
  for (const WcStatus status : {WcStatus::loc_len_err, WcStatus::success}) {
    send_datagram(a, a.qp.route_to(b.qp.address()), 8);
    EXPECT_EQ(b.received().status, status);
  }
  EXPECT_TRUE(rig.diagnosed({"48", "47"}));
}

TEST(Datagram, ASendErrorStopsOnlyTheSendQueueUntilRts) {
  Rig rig;
  Pair pair(rig, {}, kDatagramEnds);
  auto& [a, b] = pair;
  const abi::UdOperands to_b = a.qp.route_to(b.qp.address());
  EXPECT_EQ(send_datagram(a, to_b, 4097), WcStatus::loc_len_err);
  EXPECT_TRUE(rig.diagnosed({"4097", "4096"}));
  EXPECT_EQ(a.state(), QpState::sqe);
  EXPECT_EQ(send_datagram(a, to_b, 8), WcStatus::wr_flush_err);

  a.post_receive(100, 0, 8192);
  EXPECT_EQ(send_datagram(b, b.qp.route_to(a.qp.address()), 8), WcStatus::success);
  EXPECT_EQ(a.received().status, WcStatus::success);

  a.qp.move_to(QpState::rts);
  EXPECT_EQ(send_datagram(a, a.qp.route_to(b.qp.address(), sim::kDefaultQkey, 0), 8),
            WcStatus::loc_qp_op_err);
  EXPECT_TRUE(rig.diagnosed({"gid_index 0"}));
  a.qp.move_to(QpState::rts);
  b.post_receive(100);
  EXPECT_EQ(send_datagram(a, to_b, 8), WcStatus::success);
  EXPECT_EQ(b.received().status, WcStatus::success);
}

TEST(Datagram, FollowsChangesOfTheGidTable) {
  Rig rig;
  Pair pair(rig, {}, kDatagramEnds);
  auto& [a, b] = pair;
  sim::QpAddress alias = b.qp.address();
  alias.gid[15] = 99;
  b.post_receive(100);
  b.post_receive(100);
  rig.driver(1).bind_gid(63, alias.gid);
  send_datagram(a, a.qp.route_to(alias), 8);
  EXPECT_EQ(b.received().status, WcStatus::success);
  rig.driver(1).unbind_gid(63);
  send_datagram(a, a.qp.route_to(alias), 8);
  sim::run_until_quiet();
  EXPECT_FALSE(b.receives.has_entry());
  EXPECT_TRUE(rig.diagnosed({"GID table"}));
}

}  // namespace
}  // namespace pvrdma::test
