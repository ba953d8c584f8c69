#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

TEST(MemoryRegions, BothEndsOfAGibibyteAreReached) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  constexpr std::uint64_t kSize = 1 << 30;
  sim::Buffer huge = b.host.allocate(kSize);
  const sim::MemoryRegion region(b.pd, huge);
  for (const std::uint64_t offset :
       {std::uint64_t{0}, std::uint64_t{512} * 4096 - 100, kSize - 5000}) {
    EXPECT_EQ(a.run({.opcode = WrOpcode::rdma_write,
                     .sges = a.mr.sge(0, 5000),
                     .remote_address = region.address(offset),
                     .rkey = region.rkey()}),
              WcStatus::success);
    sim::run_until_quiet();
    EXPECT_EQ(huge.read(offset, 5000), a.bytes(5000));
  }
}

TEST(MemoryRegions, AnUnalignedStartMayAddAPage) {
  Rig rig;
  Pair pair(rig);
  auto& [a, b] = pair;
  const sim::MemoryRegion region(b.pd, b.buffer.address(4095), 4096);
  EXPECT_EQ(a.run({.opcode = WrOpcode::rdma_read,
                   .sges = a.mr.sge(0, 4096),
                   .remote_address = region.address(),
                   .rkey = region.rkey()}),
            WcStatus::success);
  EXPECT_EQ(a.bytes(4096), b.bytes(4096, 4095));
}

TEST(MemoryRegions, ADmaRegionTakesBusAddressesAndNoRemoteAccess) {
  Rig rig;
  Pair pair(rig, {}, kKernelEnds);
  auto& [a, b] = pair;
  const auto source = sim::MemoryRegion::dma(a.pd);
  const auto target = sim::MemoryRegion::dma(b.pd);
  ASSERT_TRUE(b.qp.post_recv({0, abi::Sge{b.buffer.bus_address(8), 100, target.lkey()}}));
  EXPECT_EQ(a.run({.sges = abi::Sge{a.buffer.bus_address(4096), 100, source.lkey()}}),
            WcStatus::success);
  EXPECT_EQ(b.received().status, WcStatus::success);
  EXPECT_EQ(b.bytes(100, 8), a.bytes(100, 4096));
  EXPECT_EQ(a.run({.opcode = WrOpcode::rdma_read,
                   .sges = a.mr.sge(0, 8),
                   .remote_address = b.buffer.bus_address(),
                   .rkey = target.rkey()}),
            WcStatus::rem_access_err);
  EXPECT_TRUE(rig.diagnosed({"access flags 0x1"}));
}

/// A fast region on node 1, registered over part of its buffer.
class FastRegion : public testing::Test {
 protected:
  FastRegion() { register_as(0x5A, 100); }
  void register_as(std::uint8_t tag, std::uint64_t offset) {
    const abi::FastRegOperands operands =
        region.fast_register(b.buffer.address(offset), 10000, tag);
    b.post({.opcode = WrOpcode::fast_reg_mr, .fast_register = &operands});
    const abi::Cqe cqe = b.sent();
    EXPECT_EQ(cqe.status, WcStatus::success);
    EXPECT_EQ(static_cast<int>(cqe.opcode), 8);
  }
  WcStatus read_with(std::uint32_t key) {
    return a.run({.opcode = WrOpcode::rdma_read,
                  .sges = a.mr.sge(0, 10000),
                  .remote_address = region.address(),
                  .rkey = key});
  }

  Rig rig;
  Pair pair{rig, {}, kKernelEnds};
  End& a = pair.a;
  End& b = pair.b;
  sim::MemoryRegion region = sim::MemoryRegion::fast(b.pd, 4);
};

TEST_F(FastRegion, KeepsItsOwnPageListAndOnlyItsLatestKey) {
  region.directory().tables().write(0, Bytes(8192));
  EXPECT_EQ(read_with(region.rkey()), WcStatus::success);
  EXPECT_EQ(a.bytes(10000), b.bytes(10000, 100));
  const std::uint32_t old_key = region.rkey();
  register_as(0x5B, 30000);
  EXPECT_EQ(read_with(region.rkey()), WcStatus::success);
  EXPECT_EQ(a.bytes(10000), b.bytes(10000, 30000));
  EXPECT_EQ(read_with(old_key), WcStatus::rem_access_err);
  EXPECT_TRUE(rig.diagnosed({"no valid region"}));
}

TEST_F(FastRegion, IsInvalidatedLocally) {
  EXPECT_EQ(b.run({.opcode = WrOpcode::local_inv, .immediate = region.rkey()}), WcStatus::success);
  EXPECT_EQ(read_with(region.rkey()), WcStatus::rem_access_err);
  EXPECT_TRUE(rig.diagnosed({"no valid region"}));
}

TEST_F(FastRegion, IsInvalidatedByASend) {
  b.post_receive(5000, 0, 40000);
  EXPECT_EQ(a.run({.opcode = WrOpcode::send_with_inv,
                   .sges = a.mr.sge(0, 5000),
                   .immediate = region.rkey()}),
            WcStatus::success);
  const abi::Cqe cqe = b.received();
  EXPECT_EQ(cqe.wc_flags, 0x04U);
  EXPECT_EQ(cqe.imm_data, region.rkey());
  EXPECT_EQ(read_with(region.rkey()), WcStatus::rem_access_err);
  EXPECT_TRUE(rig.diagnosed({"no valid region"}));
}

TEST_F(FastRegion, ServesTheSendThatIsPostedRightBehindIt) {
  const abi::FastRegOperands operands = region.fast_register(b.buffer.address(20000), 64, 1);
  a.post_receive(64);
  const std::array<sim::SendRequest, 2> list{
      {{.opcode = WrOpcode::fast_reg_mr, .flags = 0, .fast_register = &operands},
       {.sges = region.sge(0, 64)}}};
  ASSERT_TRUE(b.qp.post_send(list));
  EXPECT_EQ(a.received().status, WcStatus::success);
  EXPECT_EQ(a.bytes(64), b.bytes(64, 20000));
}

TEST(MemoryRegions, BadFastRegistrationsFail) {
  Rig rig;
  using Operands = abi::FastRegOperands;
  const std::vector<std::pair<std::function<void(Operands&)>, std::vector<std::string>>> cases{
      {[](Operands& o) { o.page_shift = 13; }, {"page_shift is 13", "12"}},
      {[](Operands& o) { o.page_list_len = 0; }, {"page_list_len is 0", "1 to 4"}},
      {[](Operands& o) { o.page_list_len = 5; }, {"page_list_len is 5", "1 to 4"}},
      {[](Operands& o) { o.iova_start += 1; }, {"length 8192", "2 pages"}},
      {[](Operands& o) { o.pl_pdir_dma = 0; }, {"pl_pdir_dma", "4096"}},
      {[](Operands& o) { o.page_list_len = 3; }, {"page_table entry 2", "4096"}},
      {[](Operands& o) { o.rkey -= 0x100; }, {"no fast-register region"}},
  };
  for (const auto& [spoil, words] : cases) {
    Pair pair(rig, {}, kKernelEnds);
    auto region = sim::MemoryRegion::fast(pair.a.pd, 4);
    Operands operands = region.fast_register(pair.a.buffer.address(), 8192, 1);
    spoil(operands);
    EXPECT_EQ(pair.a.run({.opcode = WrOpcode::fast_reg_mr, .fast_register = &operands}),
              WcStatus::mw_bind_err);
    EXPECT_TRUE(rig.diagnosed(words));
  }
}

TEST(MemoryRegions, ABadPageTableEntryFailsWhoeverMeetsIt) {
  Rig rig;
  const auto spoil = [](End& end) {
    end.mr.directory().tables().store<std::uint64_t>(4096 + 8, 0x1234);
  };
  const auto outcome = [&rig](Pair& pair, WrOpcode opcode) {
    const WcStatus status = pair.a.run(pair.a.request(opcode, pair.b, 12000));
    sim::run_until_quiet();
    EXPECT_TRUE(rig.diagnosed({"page_table entry for page 1 is 0x1234", "4096"}));
    return status;
  };
  Pair gathering(rig);
  spoil(gathering.a);
  EXPECT_EQ(outcome(gathering, WrOpcode::rdma_write), WcStatus::loc_prot_err);
  Pair responding(rig);
  spoil(responding.b);
  EXPECT_EQ(outcome(responding, WrOpcode::rdma_read), WcStatus::rem_op_err);
  Pair fetching(rig);
  spoil(fetching.a);
  EXPECT_EQ(outcome(fetching, WrOpcode::rdma_read), WcStatus::loc_prot_err);
  rig.take_events(1);
  for (const WrOpcode opcode : {WrOpcode::rdma_write, WrOpcode::send}) {
    Pair scattering(rig);
    spoil(scattering.b);
    scattering.b.post_receive(12000);
    EXPECT_EQ(outcome(scattering, opcode), WcStatus::rem_op_err);
    EXPECT_NE(scattering.b.received().status, WcStatus::success);
    EXPECT_THAT(rig.take_events(1),
                testing::ElementsAre(std::pair(EventType::qp_fatal, scattering.b.qp.handle())));
  }
}

TEST(MemoryRegions, DestroyedUnderTrafficIsNotTouchedAgain) {
  Rig rig;
  for (const WrOpcode opcode :
       {WrOpcode::rdma_write, WrOpcode::rdma_read, WrOpcode::atomic_fetch_and_add}) {
    Pair pair(rig);
    auto& [a, b] = pair;
    {
      const sim::Buffer doomed = b.host.allocate(65536);
      const sim::MemoryRegion region(b.pd, doomed);
      const std::uint32_t length = opcode == WrOpcode::atomic_fetch_and_add ? 8 : 65536;
      for (int i = 0; i < 60; ++i)
        a.post({.opcode = opcode,
                .sges = a.mr.sge(0, length),
                .flags = 0,
                .remote_address = region.address(),
                .rkey = region.rkey()});
      sim::run_for(5 * kMicrosecond);
    }
    EXPECT_EQ(a.sent().status, WcStatus::rem_access_err);
    sim::run_until_quiet();
    EXPECT_TRUE(rig.diagnosed({"no valid region"}));
  }
}

}  // namespace
}  // namespace pvrdma::test
