// Each operation of a reliable connection, when nothing goes wrong.

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

using testing::ElementsAre;

std::vector<Opcode> opcodes_of(const std::vector<Sent>& packets) {
  std::vector<Opcode> opcodes;
  opcodes.reserve(packets.size());
  for (const Sent& packet : packets) opcodes.push_back(packet.headers.opcode);
  return opcodes;
}

TEST(Verbs, LengthsAroundTheMtuTakeTheRightPackets) {
  Rig rig;
  Pair pair(rig, {.mtu = 1024});
  const std::vector<std::pair<std::uint32_t, std::size_t>> packets_by_length{
      {0, 1}, {1, 1}, {1023, 1}, {1024, 1}, {1025, 2}, {2048, 2}, {9001, 9}};
  for (const WrOpcode opcode : kTransferOpcodes) {
    for (const auto& [length, packets] : packets_by_length) {
      SCOPED_TRACE(testing::Message()
                   << "opcode " << static_cast<int>(opcode) << ", length " << length);
      rig.sent.clear();
      pair.transfer(opcode, length);
      EXPECT_EQ(rig.sent_by(opcode == WrOpcode::rdma_read ? 1 : 0).size(), packets);
      EXPECT_EQ(rig.sent.size(), packets + 1);
    }
  }
}

TEST(Verbs, AMessageRunsFirstMiddleLastAndTheFirstAckSaysMsnOne) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .send_psn = 100});
  pair.transfer(WrOpcode::rdma_write_with_imm, 600);
  EXPECT_THAT(opcodes_of(rig.sent), ElementsAre(Opcode::write_first, Opcode::write_middle,
                                                Opcode::write_last_imm, Opcode::acknowledge));
  EXPECT_EQ(rig.sent[0].headers.length, 600U);
  EXPECT_EQ(rig.sent[3].headers.psn.value(), 102U);
  EXPECT_EQ(rig.sent[3].headers.msn.value(), 1U);

  rig.sent.clear();
  pair.transfer(WrOpcode::rdma_read, 600);
  EXPECT_THAT(opcodes_of(rig.sent),
              ElementsAre(Opcode::read_request, Opcode::read_response_first,
                          Opcode::read_response_middle, Opcode::read_response_last));
  EXPECT_EQ(pair.a.qp.query().sq_psn, 106U);
}

TEST(Verbs, GathersAndScattersOverSgesAndPages) {
  Rig rig;
  Pair pair(rig, {.mtu = 1024});
  auto& [a, b] = pair;
  const std::array from{a.mr.sge(4000, 300), a.mr.sge(100, 0), a.mr.sge(20001, 5000),
                        a.mr.sge(7, 1)};
  const std::array to{b.mr.sge(8191, 2), b.mr.sge(30000, 4000), b.mr.sge(1, 2000)};
  Bytes message;
  for (const abi::Sge& sge : from)
    std::ranges::copy(a.bytes(sge.length, sge.addr - a.mr.address()), std::back_inserter(message));
  Bytes expected = b.bytes(b.buffer.size());
  std::copy_n(message.begin(), 2, &expected[8191]);
  std::copy_n(&message[2], 4000, &expected[30000]);
  std::copy_n(&message[4002], 1299, &expected[1]);

  ASSERT_TRUE(b.qp.post_recv({7, std::span<const abi::Sge>(to)}));
  EXPECT_EQ(a.run({.sges = std::span<const abi::Sge>(from)}), WcStatus::success);
  EXPECT_EQ(b.received().byte_len, 5301U);
  EXPECT_EQ(b.bytes(b.buffer.size()), expected);
}

TEST(Verbs, CompletionsCarryIdHandleOpcodeAndImmediate) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  b.post_receive(0, 0xFEDCBA9876543210);
  sim::SendRequest request = a.request(WrOpcode::rdma_write_with_imm, b, 100, 0x0123456789ABCDEF);
  request.immediate = 0x11223344;
  a.post(request);
  const abi::Cqe sent = a.sent();
  EXPECT_EQ(sent.wr_id, 0x0123456789ABCDEFU);
  EXPECT_EQ(static_cast<int>(sent.opcode), 1);
  EXPECT_NE(a.qp.handle(), a.qp.qpn());
  EXPECT_EQ(sent.qp, a.qp.handle());
  const abi::Cqe received = b.received();
  EXPECT_EQ(received.wr_id, 0xFEDCBA9876543210);
  EXPECT_EQ(static_cast<int>(received.opcode), 129);
  EXPECT_EQ(received.byte_len, 100U);
  EXPECT_EQ(received.wc_flags, 0x02U);
  EXPECT_EQ(received.imm_data, 0x11223344U);
  EXPECT_EQ(received.qp, b.qp.handle());
}

TEST(Verbs, UnsignalledSendsFreeTheirSlotsAndMakeNoEntry) {
  Rig rig;
  Pair pair(rig, {}, {.qp = {.send_depth = 4}});
  auto& [a, b] = pair;
  sim::SendRequest request = a.request(WrOpcode::rdma_write, b, 8);
  request.flags = 0;
  for (int lap = 0; lap < 5; ++lap) {
    for (int i = 0; i < 4; ++i) a.post(request);
    EXPECT_FALSE(a.qp.post_send(request));
    ASSERT_TRUE(sim::run_until_quiet(kMillisecond));
  }
  EXPECT_FALSE(a.sends.has_entry());
  EXPECT_EQ(a.qp.ring().load<std::uint32_t>(4), 20U % 8);
}

TEST(Verbs, SignalAllOverridesTheFlag) {
  Rig rig;
  Pair pair(rig, {}, {.qp = {.signal_all = true}});
  sim::SendRequest request = pair.a.request(WrOpcode::rdma_write, pair.b, 8);
  request.flags = 0;
  EXPECT_EQ(pair.a.run(request), WcStatus::success);
}

TEST(Verbs, AtomicsReturnTheOldValue) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  b.buffer.store<std::uint64_t>(0, 0x0102030405060708);
  const auto atomic = [&](WrOpcode opcode, std::uint64_t compare_add, std::uint64_t swap) {
    sim::SendRequest request = pair.a.request(opcode, pair.b, 8);
    request.compare_add = compare_add;
    request.swap = swap;
    EXPECT_EQ(pair.a.run(request), WcStatus::success);
    return pair.a.buffer.load<std::uint64_t>(0);
  };
  EXPECT_EQ(atomic(WrOpcode::atomic_fetch_and_add, 0xF8, 99), 0x0102030405060708U);
  EXPECT_EQ(rig.sent[0].headers.swap_or_add, 0xF8U);
  EXPECT_EQ(atomic(WrOpcode::atomic_cmp_and_swp, 1, 2), 0x0102030405060800U);
  EXPECT_EQ(atomic(WrOpcode::atomic_cmp_and_swp, 0x0102030405060800, 5), 0x0102030405060800U);
  EXPECT_EQ(b.buffer.load<std::uint64_t>(0), 5U);
}

TEST(Verbs, AtomicsOfSeveralQpsOnOneWordLoseNothing) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  sim::QueuePair second_a(a.pd, a.sends, a.receives);
  sim::QueuePair second_b(b.pd, b.sends, b.receives);
  sim::connect(second_a, second_b);
  b.buffer.store<std::uint64_t>(0, 0);
  sim::SendRequest add = a.request(WrOpcode::atomic_fetch_and_add, b, 8);
  add.compare_add = 1;
  for (int i = 0; i < 40; ++i) ASSERT_TRUE(a.qp.post_send(add) && second_a.post_send(add));
  for (int i = 0; i < 80; ++i) ASSERT_EQ(a.sent().status, WcStatus::success);
  EXPECT_EQ(b.buffer.load<std::uint64_t>(0), 80U);
}

TEST(Verbs, AFencedSendCarriesWhatTheReadBeforeItFetched) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  b.post_receive(20000, 0, 32768);
  a.post(a.request(WrOpcode::rdma_read, b, 20000));
  a.post({.sges = a.mr.sge(0, 20000), .flags = abi::kSendSignaled | abi::kSendFence});
  EXPECT_EQ(b.received().status, WcStatus::success);
  EXPECT_EQ(b.bytes(20000, 32768), b.bytes(20000));
}

TEST(Verbs, NoMoreReadsAreOutstandingThanTheLimit) {
  Rig rig{{"link.delay", "5us"}};
  Pair pair(rig, {.rd_atomic = 3});
  for (int i = 0; i < 10; ++i) pair.a.post(pair.a.request(WrOpcode::rdma_read, pair.b, 8));
  sim::run_for(8 * kMicrosecond);
  EXPECT_EQ(rig.sent_by(0).size(), 3U);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(pair.a.sent().status, WcStatus::success);
}

TEST(Verbs, OnlyASolicitedMessageWakesASolicitedArm) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  b.receives.arm(sim::Arm::solicited);
  pair.transfer(WrOpcode::send, 8);
  EXPECT_EQ(b.receives.events(), 0U);
  b.post_receive(8);
  EXPECT_EQ(a.run({.sges = a.mr.sge(0, 8), .flags = abi::kSendSignaled | abi::kSendSolicited}),
            WcStatus::success);
  sim::run_for(20 * kMicrosecond);
  EXPECT_EQ(b.receives.events(), 1U);
}

TEST(Verbs, AReceivePostedWithoutADoorbellIsFound) {
  Rig rig;
  Pair pair(rig, {.rnr_retries = 0}, {.qp = {.send_depth = 1}});
  auto& [a, b] = pair;
  constexpr std::uint64_t kFirstReceive = 2 * 4096;
  b.qp.ring().store(kFirstReceive, abi::RecvWqeHeader{.wr_id = 9, .num_sge = 1});
  b.qp.ring().store(kFirstReceive + 16, b.mr.sge(0, 8));
  b.qp.ring().store<std::uint32_t>(8, 1);
  EXPECT_EQ(a.run({.sges = a.mr.sge(0, 8)}), WcStatus::success);
  EXPECT_EQ(b.received().wr_id, 9U);
}

TEST(Verbs, LoopbackStaysOffTheWire) {
  Rig rig{{"qp.rx_buffer", "8KiB"}};
  End a(rig.host(0));
  End b(rig.host(0));
  sim::connect(a.qp, b.qp);
  b.post_receive(60000);
  EXPECT_EQ(a.run(a.request(WrOpcode::send, b, 60000)), WcStatus::success);
  EXPECT_EQ(b.received().status, WcStatus::success);
  EXPECT_EQ(b.bytes(60000), a.bytes(60000));
  EXPECT_TRUE(rig.sent.empty());
}

struct VersionCase {
  const char* device;
  std::uint32_t driver;
  const char* roce;
  std::uint8_t gid;
  roce::Encapsulation encapsulation;
  bool qpn_is_handle;
};

class Versions : public testing::TestWithParam<VersionCase> {};

TEST_P(Versions, CarryTraffic) {
  const VersionCase& version = GetParam();
  Rig rig({{"device.version", version.device}, {"device.roce", version.roce}},
          {.driver_version = version.driver});
  Pair pair(rig, {.gid_index = version.gid});
  for (const WrOpcode opcode : kTransferOpcodes) pair.transfer(opcode, 5000);
  EXPECT_EQ(rig.sent.front().route.encapsulation, version.encapsulation);
  EXPECT_EQ(pair.a.qp.qpn() == pair.a.qp.handle(), version.qpn_is_handle);
}

INSTANTIATE_TEST_SUITE_P(
    All, Versions,
    testing::Values(VersionCase{"17", 20, "v2", 0, roce::Encapsulation::v1, true},
                    VersionCase{"18", 20, "v2", 1, roce::Encapsulation::ipv4, true},
                    VersionCase{"19", 20, "v2", 0, roce::Encapsulation::ipv6, true},
                    VersionCase{"20", 20, "v2", 0, roce::Encapsulation::ipv6, false},
                    VersionCase{"20", 20, "v1", 1, roce::Encapsulation::v1, false},
                    VersionCase{"20", 17, "v2", 0, roce::Encapsulation::v1, true}));

}  // namespace
}  // namespace pvrdma::test
