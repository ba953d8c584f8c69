// Bad WQEs, ring indices and doorbells. None may touch another context's connection.

#include "model/abi/options.h"
#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

class BadWork : public testing::Test {
 protected:
  ~BadWork() override { bystander.transfer(WrOpcode::send, 100); }

  Rig rig;
  Pair bystander{rig};
};

struct RawWqe {
  abi::SendWqeHeader header;
  std::array<abi::Sge, 4> sges;
};

TEST_F(BadWork, ASendWqeFailsInItsTurnAndIsConsumed) {
  struct Case {
    std::function<void(RawWqe&)> spoil;
    WcStatus status;
    std::vector<std::string> words;
  };
  const auto opcode = [](std::uint32_t number) {
    return [number](RawWqe& w) { w.header.opcode = static_cast<WrOpcode>(number); };
  };
  const std::vector<Case> cases{
      {[](RawWqe& w) { w.header.num_sge = 5; },
       WcStatus::loc_qp_op_err,
       {"num_sge is 5", "limit is 4"}},
      {[](RawWqe& w) { w.header.num_sge = ~0U; },
       WcStatus::loc_qp_op_err,
       {"num_sge is 4294967295"}},
      {opcode(7), WcStatus::loc_qp_op_err, {"opcode is 7", "0 to 6"}},
      {opcode(11), WcStatus::loc_qp_op_err, {"opcode is 11", "kernel"}},
      {opcode(~0U), WcStatus::loc_qp_op_err, {"opcode is 4294967295"}},
      {opcode(6), WcStatus::loc_len_err, {"length is 16", "must be 8"}},
      {[](RawWqe& w) { w.sges[0].length = w.sges[1].length = 1U << 31; },
       WcStatus::loc_len_err,
       {"4294967296", "1073741824"}},
      {[](RawWqe& w) { w.sges[1].addr = ~std::uint64_t{3}; },
       WcStatus::loc_prot_err,
       {"address 0xfffffffffffffffc", "65536 bytes"}},
      {[](RawWqe& w) { w.sges[1].length = 65537; },
       WcStatus::loc_prot_err,
       {"length 65537", "65536 bytes"}},
      {[](RawWqe& w) { w.sges[0].lkey ^= 1; }, WcStatus::loc_prot_err, {"no valid region"}},
      {[this](RawWqe& w) { w.sges[0] = bystander.a.mr.sge(0, 8); },
       WcStatus::loc_prot_err,
       {"belongs to PD 0"}},
  };
  for (const Case& bad : cases) {
    SCOPED_TRACE(bad.words.front());
    Pair pair(rig);
    auto& [a, b] = pair;
    RawWqe wqe{{.wr_id = 2, .num_sge = 2, .opcode = WrOpcode::rdma_write},
               {a.mr.sge(0, 8), a.mr.sge(0, 8)}};
    wqe.header.wr.rdma = {b.mr.address(), b.mr.rkey(), 0};
    bad.spoil(wqe);
    rig.sent.clear();
    a.post(a.request(WrOpcode::rdma_read, b, 8, 1));
    ASSERT_TRUE(a.qp.post_raw(abi::bytes_of(wqe)));
    a.post(a.request(WrOpcode::rdma_write, b, 8, 3));
    EXPECT_EQ(a.sent().status, WcStatus::success);
    EXPECT_EQ(a.sent().status, bad.status);
    EXPECT_EQ(a.sent().status, WcStatus::wr_flush_err);
    EXPECT_EQ(a.qp.ring().load<std::uint32_t>(4), 3U);
    EXPECT_EQ(rig.sent_by(0).size(), 1U);
    EXPECT_TRUE(rig.diagnosed(bad.words));
  }
}

TEST_F(BadWork, AWqeIsReadOnce) {
  Pair pair(rig, {.timeout = 3});
  auto& [a, b] = pair;
  rig.drop_numbers({0});
  a.post(a.request(WrOpcode::rdma_write, b, 100));
  ASSERT_TRUE(sim::run_until([this] { return !rig.sent.empty(); }));
  a.qp.ring().write(4096, Bytes(256, 0xFF));
  EXPECT_EQ(a.sent().status, WcStatus::success);
  EXPECT_EQ(rig.counter(0, "roce.retransmits"), 1U);
}

TEST_F(BadWork, ACorruptProducerIndexIsFatalToItsQp) {
  for (const auto& [offset, flag] :
       {std::pair(0, abi::kUarQpSend), std::pair(8, abi::kUarQpRecv)}) {
    for (const std::uint32_t index : {65U, 128U, ~0U}) {
      Pair pair(rig);
      pair.a.qp.ring().store(offset, index);
      pair.a.context.ring(0, flag | pair.a.qp.handle());
      EXPECT_TRUE(sim::run_until_quiet(kMillisecond));
      EXPECT_THAT(rig.take_events(0),
                  testing::ElementsAre(std::pair(EventType::qp_fatal, pair.a.qp.handle())));
      EXPECT_TRUE(
          rig.diagnosed({"prod_tail is " + std::to_string(index), "below 128", "at most 64"}));
    }
  }
}

TEST_F(BadWork, ACorruptConsumerIndexLetsNothingBeOverwritten) {
  Pair pair(rig, {}, {.cq_entries = 4});
  auto& [a, b] = pair;
  a.sends.ring().store<std::uint32_t>(12, 1000);
  for (std::uint64_t id = 0; id < 8; ++id) a.post(a.request(WrOpcode::rdma_write, b, 8, id));
  EXPECT_TRUE(sim::run_until_quiet(kMillisecond));
  EXPECT_TRUE(rig.diagnosed({"consumer index of CQ", "producer index", "cq_overflow"}));
  EXPECT_EQ(a.sends.ring().load<abi::Cqe>(4096).wr_id, 0U);
}

TEST_F(BadWork, AStrangersDoorbellDoesNothing) {
  const End stranger(rig.host(0));
  End& a = bystander.a;
  const Counter reads = rig.counter(0, "dma.reads");
  stranger.context.ring(0, abi::kUarQpSend | a.qp.handle());
  stranger.context.ring(4, abi::kUarCqArm | a.sends.handle());
  sim::run_until_quiet();
  EXPECT_TRUE(rig.diagnosed({"word 0 of UAR page 2", "word 1 of UAR page 2", "another context"}));
  a.context.ring(0, abi::kUarQpSend | 0xFFFFFF);
  a.context.ring(8, abi::kUarSrqRecv);
  a.context.ring(12, 0);
  a.context.ring(0, a.qp.handle());
  sim::run_until_quiet();
  EXPECT_TRUE(rig.diagnosed({"names no object", "exactly one flag"}));
  EXPECT_EQ(rig.counter(0, "dma.reads"), reads);
  bystander.transfer(WrOpcode::rdma_write, 8);
  EXPECT_EQ(a.sends.events(), 0U);
}

TEST(BadPush, AStrangerCannotPushAWqe) {
  Rig rig{{"option.wqe_push", "on"}};
  Pair pair(rig);
  const End stranger(rig.host(0));
  struct {
    abi::IndexedDoorbell doorbell;
    abi::SendWqeHeader header;
  } const push{{abi::kUarQpSend | pair.a.qp.handle(), 1},
               {.wr_id = 666, .send_flags = abi::kSendSignaled}};
  rig.host(0).machine().port.post(stranger.context.uar_address() + abi::kUarPushOffset,
                                  abi::bytes_of(push));
  pair.a.post({.id = 1, .opcode = WrOpcode::rdma_write});
  EXPECT_EQ(pair.a.sent().wr_id, 1U);
  EXPECT_TRUE(rig.diagnosed({"another context"}));
}

}  // namespace
}  // namespace pvrdma::test
