// The responder's checks, and frames that no correct peer would send.

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct RefusedRequest {
  WrOpcode opcode;
  std::function<void(sim::SendRequest&)> spoil;
  WcStatus status;
  EventType event;
  std::string word;
  sim::Connection connection{};
};

TEST(RemoteErrors, PutBothEndsInErrorAndTouchNoMemory) {
  Rig rig;
  const End other_pd(rig.host(1));
  const auto unchanged = [](sim::SendRequest&) {};
  const std::vector<RefusedRequest> cases{
      {WrOpcode::rdma_write, [](auto& r) { r.rkey ^= 1; }, WcStatus::rem_access_err,
       EventType::qp_access_err, "no valid region"},
      {WrOpcode::rdma_write, [](auto& r) { r.remote_address += 65529; }, WcStatus::rem_access_err,
       EventType::qp_access_err, "65536 bytes"},
      {WrOpcode::rdma_read, [](auto& r) { r.remote_address = ~std::uint64_t{3}; },
       WcStatus::rem_access_err, EventType::qp_access_err, "0xfffffffffffffffc"},
      {WrOpcode::rdma_read, [&](auto& r) { r.rkey = other_pd.mr.rkey(); }, WcStatus::rem_access_err,
       EventType::qp_access_err, "belongs to PD"},
      {WrOpcode::atomic_fetch_and_add, [](auto& r) { r.remote_address += 4; },
       WcStatus::rem_inv_req_err, EventType::qp_access_err, "multiple of 8"},
      {WrOpcode::rdma_write,
       unchanged,
       WcStatus::rem_inv_req_err,
       EventType::qp_req_err,
       "qp_access_flags",
       {.access = abi::kAccessRemoteRead}},
      {WrOpcode::rdma_read,
       unchanged,
       WcStatus::rem_inv_req_err,
       EventType::qp_access_err,
       "max_dest_rd_atomic",
       {.rd_atomic = 0}},
  };
  for (const RefusedRequest& refused : cases) {
    SCOPED_TRACE(refused.word);
    Pair pair(rig, refused.connection);
    auto& [a, b] = pair;
    const Bytes memory = b.bytes(65536);
    b.post_receive(8);
    sim::SendRequest request = a.request(refused.opcode, b, 8);
    refused.spoil(request);
    a.post(request);
    a.post(a.request(WrOpcode::rdma_write, b, 8));
    EXPECT_EQ(a.sent().status, refused.status);
    EXPECT_EQ(a.sent().status, WcStatus::wr_flush_err);
    EXPECT_EQ(b.received().status, WcStatus::wr_flush_err);
    EXPECT_THAT(rig.take_events(1), ElementsAre(std::pair(refused.event, b.qp.handle())));
    EXPECT_EQ(b.bytes(65536), memory);
    EXPECT_TRUE(rig.diagnosed({refused.word}));
  }
}

TEST(RemoteErrors, AKeyIsNotCheckedAtLengthZero) {
  Rig rig;
  Pair pair(rig);
  for (const WrOpcode opcode : {WrOpcode::rdma_write, WrOpcode::rdma_read})
    EXPECT_EQ(pair.a.run({.opcode = opcode, .rkey = 0xBAD}), WcStatus::success);
}

TEST(RemoteErrors, ABadReceiveCompletesInPlaceOfTheEvent) {
  Rig rig;
  const auto expect = [&rig](const std::function<void(End&)>& post, WcStatus sender,
                             WcStatus receiver, const std::string& word) {
    Pair pair(rig, {.mtu = 256});
    post(pair.b);
    const Bytes beyond = pair.b.bytes(100, 599);
    EXPECT_EQ(pair.a.run(pair.a.request(WrOpcode::send, pair.b, 600)), sender);
    EXPECT_EQ(pair.b.received().status, receiver);
    EXPECT_THAT(rig.take_events(1), IsEmpty());
    EXPECT_EQ(pair.b.state(), QpState::err);
    EXPECT_EQ(pair.b.bytes(100, 599), beyond);
    EXPECT_TRUE(rig.diagnosed({word}));
  };
  expect([](End& b) { b.post_receive(599); }, WcStatus::rem_inv_req_err, WcStatus::loc_len_err,
         "holds 599");
  expect([](End& b) { b.qp.post_recv({0, abi::Sge{b.mr.address(), 600, 0xBAD}}); },
         WcStatus::rem_op_err, WcStatus::loc_prot_err, "0xbad");
  const auto too_many_sges = [](End& b) {
    b.post_receive(600);
    b.qp.ring().store<std::uint32_t>((1 + 4) * 4096 + 8, 5);
  };
  expect(too_many_sges, WcStatus::rem_op_err, WcStatus::loc_qp_op_err, "num_sge is 5");
}

TEST(RemoteErrors, AnEarlierReadIsAnsweredBeforeTheNak) {
  Rig rig;
  Pair pair(rig, {.mtu = 256, .retries = 0});
  auto& [a, b] = pair;
  a.post(a.request(WrOpcode::rdma_read, b, 65536));
  a.post({.opcode = WrOpcode::rdma_write, .sges = a.mr.sge(0, 8)});
  EXPECT_EQ(a.sent().status, WcStatus::success);
  EXPECT_EQ(a.sent().status, WcStatus::rem_access_err);
  EXPECT_TRUE(rig.diagnosed({"refused_request"}));
}

TEST(RemoteErrors, MoreReadsThanTheResponderTakes) {
  Rig rig;
  End a(rig.host(0));
  End b(rig.host(1));
  a.qp.connect(b.qp.address(), {.mtu = 256, .rd_atomic = 3});
  b.qp.connect(a.qp.address(), {.mtu = 256, .rd_atomic = 2});
  for (int i = 0; i < 3; ++i) a.post(a.request(WrOpcode::rdma_read, b, 65536));
  for (const WcStatus status : {WcStatus::success, WcStatus::success, WcStatus::rem_inv_req_err})
    EXPECT_EQ(a.sent().status, status);
  EXPECT_TRUE(rig.diagnosed({"max_dest_rd_atomic, 2"}));
}

TEST(BadFrames, AreDroppedWithoutAReply) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  const roce::Route route = route_between(a, b);
  const roce::Headers write{.opcode = Opcode::write_only,
                            .ack_request = true,
                            .dest_qpn = b.qp.qpn(),
                            .rkey = b.mr.rkey(),
                            .address = b.mr.address(),
                            .length = 8};
  const auto expect_dropped = [&](const Bytes& frame, const std::string& word) {
    rig.system.fabric().inject(1, frame);
    sim::run_until_quiet();
    EXPECT_TRUE(rig.diagnosed({word})) << frame.size();
  };
  const auto altered = [&](const std::function<void(roce::Route&, roce::Headers&)>& alter) {
    roce::Route bad_route = route;
    roce::Headers bad_headers = write;
    alter(bad_route, bad_headers);
    return encode(bad_route, bad_headers, Bytes(8));
  };
  const Bytes memory = b.bytes(8);
  Bytes good = encode(route, write, Bytes(8));
  for (std::size_t size = 1; size < good.size(); ++size)
    expect_dropped({good.begin(), good.begin() + size}, "truncated");
  good.back() ^= 1;
  expect_dropped(good, "ICRC");
  expect_dropped(altered([](auto& r, auto&) { r.destination_mac[5] = 9; }), "destination MAC");
  expect_dropped(altered([](auto& r, auto&) { r.destination[15] = 9; }), "destination GID");
  expect_dropped(altered([](auto& r, auto&) { r.source[15] = 9; }), "source GID");
  expect_dropped(altered([](auto& r, auto&) { r.encapsulation = roce::Encapsulation::v1; }),
                 "RoCE v2");
  expect_dropped(altered([](auto&, auto& h) { h.dest_qpn = 999; }), "QPN 999");
  expect_dropped(altered([](auto&, auto& h) { h.pkey = 1; }), "P_Key 0x1");
  expect_dropped(altered([](auto&, auto& h) { h.opcode = Opcode::ud_send_only; }), "transport");
  EXPECT_TRUE(rig.sent.empty());
  EXPECT_EQ(b.bytes(8), memory);
  pair.transfer(WrOpcode::rdma_write, 8);
}

TEST(BadFrames, AnInvalidRequestIsNakked) {
  Rig rig;
  rig.drop = [](const Sent&) { return true; };
  struct Case {
    Opcode opcode;
    std::uint32_t length;
    std::size_t payload;
    std::string word;
  };
  for (const Case& bad : std::vector<Case>{{static_cast<Opcode>(0x15), 0, 0, "0x15"},
                                           {Opcode::write_middle, 0, 256, "out of order"},
                                           {Opcode::write_first, 600, 252, "exactly 256"},
                                           {Opcode::send_only, 0, 260, "at most 256"},
                                           {Opcode::read_request, 8, 4, "at most 0"},
                                           {Opcode::write_only, 4, 8, "4 are left"},
                                           {Opcode::write_first, 256, 256, "256 are left"}}) {
    Pair pair(rig, {.mtu = 256});
    const End& b = pair.b;
    const Bytes memory = b.bytes(600);
    rig.system.fabric().inject(1, encode(route_between(pair.a, b),
                                         {.opcode = bad.opcode,
                                          .dest_qpn = b.qp.qpn(),
                                          .rkey = b.mr.rkey(),
                                          .address = b.mr.address(),
                                          .length = bad.length},
                                         Bytes(bad.payload)));
    sim::run_until_quiet();
    EXPECT_EQ(rig.sent.back().headers.syndrome, 0x61);
    EXPECT_EQ(pair.b.state(), QpState::err);
    EXPECT_EQ(b.bytes(600), memory);
    EXPECT_TRUE(rig.diagnosed({bad.word}));
  }
}

TEST(BadFrames, AResponseMustFitItsRequest) {
  Rig rig;
  rig.drop = [](const Sent&) { return true; };
  Pair pair(rig, {.timeout = 0});
  auto& [a, b] = pair;
  const Bytes memory = a.bytes(100);
  const auto respond = [&](Opcode opcode, std::uint32_t psn, std::size_t size) {
    sim::run_until_quiet();
    rig.system.fabric().inject(
        0, encode(route_between(pair.b, pair.a),
                  {.opcode = opcode, .dest_qpn = pair.a.qp.qpn(), .psn = roce::Psn(psn)},
                  Bytes(size)));
    sim::run_until_quiet();
  };
  a.post(a.request(WrOpcode::rdma_read, b, 8));
  respond(Opcode::acknowledge, 5, 0);
  respond(Opcode::read_response_only, 1, 8);
  EXPECT_FALSE(a.sends.has_entry());
  respond(Opcode::read_response_only, 0, 12);
  EXPECT_EQ(a.sent().status, WcStatus::bad_resp_err);
  EXPECT_EQ(a.bytes(100), memory);
  EXPECT_TRUE(rig.diagnosed({"payload length 12"}));
}

}  // namespace
}  // namespace pvrdma::test
