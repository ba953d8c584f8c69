// Bad commands and register accesses. Each must be refused by name, and change nothing.

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

using abi::Command;
using Words = std::vector<std::string>;

class BadCommand : public testing::Test {
 protected:
  template <typename Request>
  using Cases = std::vector<std::pair<std::function<void(Request&)>, Words>>;

  ~BadCommand() override { pair.transfer(WrOpcode::send, 100); }

  template <typename Request>
  void expect_refused(Command code, const Request& good, const Cases<Request>& cases) {
    for (const auto& [spoil, words] : cases) {
      Request request = good;
      spoil(request);
      const std::string before = rig.system.adapter(0).dump();
      EXPECT_NE(driver.try_command(code, request).err, 0U) << words.front();
      EXPECT_TRUE(rig.diagnosed(words));
      EXPECT_EQ(rig.system.adapter(0).dump(), before);
    }
  }
  /// The unspoilt request gets the next handle, so no failure has kept one.
  template <typename Request>
  void expect_handle(Command code, const Request& good, std::uint32_t handle, Command destroy) {
    EXPECT_EQ(driver.command<abi::RespHandle>(code, good).handle, handle);
    driver.command(destroy, abi::CmdHandle{.handle = handle});
  }

  Rig rig{{"device.first_qpn", "2"}};
  Pair pair{rig};
  End& a = pair.a;
  sim::Driver& driver = rig.driver();
  sim::Buffer pages = a.host.allocate(4 * 4096);
  sim::PageDirectory directory{a.host.machine().memory, pages};
};

TEST_F(BadCommand, CreateCq) {
  using R = abi::CmdCreateCq;
  const R good{.pdir_dma = directory.bus_address(), .cqe = 128, .nchunks = 3};
  expect_refused<R>(
      Command::create_cq, good,
      {
          {[](R& r) { r.nchunks = 0; }, {"nchunks is 0", "2 to 262144"}},
          {[](R& r) { r.nchunks = ~0U; }, {"nchunks is 4294967295", "262144"}},
          {[](R& r) { r.nchunks = 5; }, {"page_table entry 4 is 0x0", "pdir_dma"}},
          {[](R& r) { r.nchunks = 513; }, {"page_directory entry 1 is 0x0"}},
          {[](R& r) { r.cqe = 0; }, {"cqe is 0", "power of two"}},
          {[](R& r) { r.cqe = 100; }, {"cqe is 100", "power of two"}},
          {[](R& r) { r.cqe = 256; }, {"nchunks leaves 2", "need 4"}},
          {[](R& r) { r.cqe = 1U << 31; }, {"cqe is", "up to 262144"}},
          {[](R& r) { r.ctx_handle = 9; }, {"ctx_handle is 9", "512"}},
          {[](R& r) { r.pdir_dma = 0; }, {"pdir_dma is 0x0", "4096"}},
          {[](R& r) { r.pdir_dma += 8; }, {"pdir_dma", "4096"}},
          {[this](R& r) { r.pdir_dma = driver.pci().bar(1).base; }, {"dma_to_own_bar"}},
      });
  expect_handle(Command::create_cq, good, 2, Command::destroy_cq);
}

TEST_F(BadCommand, AnUnreachableDirectory) {
  using R = abi::CmdCreateCq;
  rig.names_unmapped_memory = true;
  expect_refused<R>(Command::create_cq, {.cqe = 1, .nchunks = 2},
                    {{[](R& r) { r.pdir_dma = std::uint64_t{1} << 60; },
                      {"dma_error", "0x1000000000000000", "pdir_dma"}}});
}

TEST_F(BadCommand, ACqWhosePageIsUnreachablePublishesNothingAndItsQpStaysDown) {
  rig.names_unmapped_memory = true;
  Pair victim(rig);
  // Put a CQ with a bad entry page under the handle of a destroyed one.
  sim::CompletionQueue cq(victim.a.context, 4);
  driver.command(Command::destroy_cq, abi::CmdHandle{.handle = cq.handle()});
  directory.tables().store<std::uint64_t>(4096 + 8, std::uint64_t{1} << 60);
  driver.command(Command::create_cq, abi::CmdCreateCq{.pdir_dma = directory.bus_address(),
                                                      .ctx_handle = victim.a.context.handle(),
                                                      .cqe = 4,
                                                      .nchunks = 2});
  sim::QueuePair qp(victim.a.pd, cq, cq);
  qp.connect(qp.address());
  ASSERT_TRUE(qp.post_send({.opcode = WrOpcode::rdma_write}));
  EXPECT_THAT(rig.take_events(0),
              testing::ElementsAre(std::pair(EventType::cq_err, cq.handle()),
                                   std::pair(EventType::qp_fatal, qp.handle())));
  EXPECT_EQ(pages.load<std::uint32_t>(8), 0U);
  qp.move_to(QpState::reset);
  EXPECT_THROW(qp.connect(qp.address()), sim::DeviceError);
  EXPECT_TRUE(rig.diagnosed({"cqe write", "CQ or SRQ has failed"}));
}

TEST_F(BadCommand, CreateQp) {
  using R = abi::CmdCreateQp;
  const End stranger(rig.host(0));
  const R good{.pdir_dma = directory.bus_address(),
               .pd_handle = a.pd.handle(),
               .send_cq_handle = a.sends.handle(),
               .recv_cq_handle = a.sends.handle(),
               .max_send_wr = 32,
               .max_recv_wr = 128,
               .max_send_sge = 1,
               .max_recv_sge = 1,
               .total_chunks = 3,
               .send_chunks = 1,
               .qp_type = abi::QpType::rc};
  expect_refused<R>(
      Command::create_qp, good,
      {
          {[](R& r) { r.total_chunks = 0; }, {"total_chunks is 0", "65535"}},
          {[](R& r) { r.total_chunks = 0xFFFF; }, {"page_directory entry 1"}},
          {[](R& r) { r.send_chunks = 3; }, {"send_chunks is 3", "1 to 2"}},
          {[](R& r) { r.send_chunks = 2; }, {"total_chunks leaves 0", "need 1"}},
          {[](R& r) { r.max_send_wr = 64; }, {"send_chunks leaves 1", "need 2"}},
          {[](R& r) { r.max_send_wr = 0; }, {"max_send_wr is 0", "16384"}},
          {[](R& r) { r.max_recv_wr = 3; }, {"max_recv_wr is 3", "power of two"}},
          {[](R& r) { r.max_send_sge = ~0U; }, {"max_send_sge", "0 to 16"}},
          {[](R& r) { r.max_recv_sge = 17; }, {"max_recv_sge is 17", "0 to 16"}},
          {[](R& r) { r.max_inline_data = 1; }, {"max_inline_data is 1", "0 to 0"}},
          {[](R& r) { r.qp_type = abi::QpType::uc; }, {"qp_type is 3", "1, 2 or 4"}},
          {[](R& r) { r.qp_type = abi::QpType::gsi; }, {"qp_type is GSI", "kernel"}},
          {[](R& r) { r.pd_handle = 77; }, {"pd_handle is 77", "4096"}},
          {[](R& r) { r.recv_cq_handle = 4096; }, {"recv_cq_handle is 4096", "below 4096"}},
          {[&](R& r) { r.send_cq_handle = stranger.sends.handle(); },
           {"send_cq_handle", "context"}},
          {[](R& r) { r.is_srq = 1; }, {"srq_handle is 0", "1024"}},
      });
  expect_handle(Command::create_qp, good, 4, Command::destroy_qp);
}

TEST_F(BadCommand, CreateMr) {
  using R = abi::CmdCreateMr;
  const R good{.start = 0x10000,
               .length = 8192,
               .pdir_dma = directory.bus_address(),
               .pd_handle = a.pd.handle(),
               .nchunks = 2};
  expect_refused<R>(
      Command::create_mr, good,
      {
          {[](R& r) { r.length = 8193; }, {"nchunks is 2", "need 3"}},
          {[](R& r) { r.start += 1; }, {"nchunks is 2", "need 3"}},
          {[](R& r) { r.length = (1U << 30) + 1; }, {"length is 1073741825", "1073741824"}},
          {[](R& r) { r.start = ~std::uint64_t{4095}; }, {"start", "2^64"}},
          {[](R& r) { r.pdir_dma = 0; }, {"pdir_dma is 0x0"}},
          {[](R& r) { r.flags = 3; }, {"flags is 3", "0 to 2"}},
          {[](R& r) { r.flags = 1; }, {"flags is 1", "user's PD"}},
          {[](R& r) { r.pd_handle = ~0U; }, {"pd_handle", "4096"}},
      });
  expect_handle(Command::create_mr, good, 2, Command::destroy_mr);
}

TEST_F(BadCommand, CreateSrqAndContext) {
  using S = abi::CmdCreateSrq;
  const S good{.pdir_dma = directory.bus_address(),
               .pd_handle = a.pd.handle(),
               .nchunks = 2,
               .attrs = {.max_wr = 128, .max_sge = 1}};
  expect_refused<S>(Command::create_srq, good,
                    {
                        {[](S& r) { r.attrs.max_wr = 256; }, {"nchunks leaves 1", "need 2"}},
                        {[](S& r) { r.attrs.max_sge = 17; }, {"max_sge is 17", "16"}},
                        {[](S& r) { r.nchunks = 0; }, {"nchunks is 0"}},
                        {[](S& r) { r.srq_type = 1; }, {"srq_type is 1"}},
                    });
  expect_handle(Command::create_srq, good, 0, Command::destroy_srq);
  const sim::SharedReceiveQueue srq(a.pd, 128);
  using M = abi::CmdModifySrq;
  expect_refused<M>(Command::modify_srq, {.attr_mask = 2},
                    {{[](M& r) { r.attrs.srq_limit = 129; }, {"srq_limit is 129", "128"}}});
  using U = abi::CmdCreateUc;
  expect_refused<U>(Command::create_uc, {.pfn64 = driver.uar_address(0) >> 12},
                    {
                        {[](U&) {}, {"pfn is"}},
                        {[](U& r) { r.pfn64 += 512; }, {"pfn is"}},
                        {[](U& r) { r.pfn64 += 1; }, {"another context's"}},
                    });
}

TEST_F(BadCommand, ModifyQp) {
  using R = abi::CmdModifyQp;
  End fresh(rig.host(0));
  fresh.qp.connect({}, {.stop_at = QpState::init});
  const R good{.qp_handle = fresh.qp.handle(),
               .attr_mask = 0x129181,
               .attrs = {.qp_state = QpState::rtr,
                         .path_mtu = 3,
                         .ah_attr = {.grh = {.dgid = pair.b.qp.address().gid, .sgid_index = 1}}}};
  expect_refused<R>(
      Command::modify_qp, good,
      {
          {[](R& r) { r.attrs.qp_state = QpState::rts; }, {"from INIT to RTS"}},
          {[](R& r) { r.attrs.qp_state = static_cast<QpState>(7); }, {"qp_state is 7", "0 to 6"}},
          {[](R& r) { r.attr_mask &= ~abi::kQpRqPsn; }, {"attr_mask", "needs 0x129180"}},
          {[](R& r) { r.attr_mask |= abi::kQpSqPsn; }, {"attr_mask", "allows"}},
          {[](R& r) { r.attrs.path_mtu = 6; }, {"path_mtu is 6", "1 to 5"}},
          {[](R& r) { r.attrs.max_dest_rd_atomic = 17; }, {"max_dest_rd_atomic is 17", "16"}},
          {[](R& r) { r.attrs.min_rnr_timer = 32; }, {"min_rnr_timer is 32", "31"}},
          {[](R& r) { r.attrs.ah_attr.grh.sgid_index = 200; }, {"sgid_index is 200", "64"}},
          {[](R& r) { r.attr_mask |= abi::kQpPort; }, {"port_num is 0", "1 to 1"}},
      });
  driver.command(Command::modify_qp, good);
  EXPECT_EQ(fresh.state(), QpState::rtr);
}

TEST_F(BadCommand, IndicesAndStaleHandles) {
  using P = abi::CmdQueryPkey;
  expect_refused<P>(Command::query_pkey, {.port_num = 1},
                    {{[](P& r) { r.index = 1; }, {"index is 1", "0 to 0"}},
                     {[](P& r) { r.port_num = 0; }, {"port_num is 0"}}});
  using B = abi::CmdCreateBind;
  expect_refused<B>(Command::create_bind, {.index = 1, .gid_type = 2},
                    {{[](B& r) { r.index = 64; }, {"index is 64", "63"}},
                     {[](B& r) { r.gid_type = 1; }, {"gid_type is 1", "2"}}});
  using H = abi::CmdHandle;
  expect_refused<H>(static_cast<Command>(21), {}, {{[](H&) {}, {"cmd is 21", "0 to 20"}}});
  using Z = abi::CmdResizeCq;
  expect_refused<Z>(Command::resize_cq, {}, {{[](Z& r) { r.cqe = 512; }, {"cqe is 512", "256"}}});
  EXPECT_EQ(driver.command<abi::RespResizeCq>(Command::resize_cq, Z{.cqe = 256}).cqe, 256U);

  const std::uint32_t stale = End(rig.host(0)).qp.handle();
  for (const Command code :
       {Command::destroy_qp, Command::query_qp, Command::modify_qp, Command::destroy_cq,
        Command::destroy_mr, Command::destroy_pd, Command::destroy_uc, Command::create_pd,
        Command::destroy_srq, Command::query_srq, Command::modify_srq}) {
    expect_refused<H>(code, {},
                      {{[stale](H& r) { r.handle = stale; }, {"_handle is 3", "below"}},
                       {[](H& r) { r.handle = ~0U; }, {"_handle is 4294967295"}}});
  }
}

TEST_F(BadCommand, DestroyingWhatIsInUseStopsItsUsersAndNoOthers) {
  for (const Command code : {Command::destroy_cq, Command::destroy_pd, Command::destroy_uc}) {
    Pair victim(rig, {.timeout = 4});
    for (int i = 0; i < 40; ++i)
      victim.a.post(victim.a.request(WrOpcode::rdma_read, victim.b, 30000));
    const std::uint32_t handle =
        code == Command::destroy_cq
            ? victim.a.sends.handle()
            : (code == Command::destroy_pd ? victim.a.pd.handle() : victim.a.context.handle());
    driver.command(code, abi::CmdHandle{.handle = handle});
    const Bytes memory = victim.a.bytes(30000);
    const auto entries = victim.a.sends.ring().load<std::uint32_t>(8);
    EXPECT_TRUE(sim::run_until_quiet());
    EXPECT_TRUE(rig.diagnosed({"destroyed_in_use"}));
    EXPECT_EQ(victim.a.sends.ring().load<std::uint32_t>(8), entries);
    EXPECT_EQ(victim.a.bytes(30000), memory);
  }
  // The verbs objects' own destroys then name stale handles.
  EXPECT_TRUE(rig.diagnosed({"DESTROY_UC"}));
}

TEST_F(BadCommand, OddAccesses) {
  sim::MmioPort& port = a.host.machine().port;
  const std::uint64_t registers = driver.pci().bar(1).base;
  Bytes data(8);
  EXPECT_EQ(port.access(tlm::TLM_WRITE_COMMAND, registers + 0x0C, std::span(data).first(1)),
            tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_TRUE(rig.diagnosed({"size 1", "4 bytes"}));
  EXPECT_EQ(port.access(tlm::TLM_READ_COMMAND, registers, data), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(port.read(registers + 2), ~0U);
  EXPECT_TRUE(rig.diagnosed({"size 8", "offset 0x2"}));
  EXPECT_EQ(port.read(driver.uar_address(0)), 0U);
  EXPECT_TRUE(rig.diagnosed({"write-only"}));
  EXPECT_EQ(port.read(registers + 0x28), 0U);
  port.write(registers, 5);
  EXPECT_TRUE(rig.diagnosed({"0x28 is not a readable", "0x0 is not a writable"}));
  EXPECT_EQ(port.read(0x1000), ~0U);
  EXPECT_TRUE(rig.diagnosed({"no BAR"}));
  port.post(driver.uar_address(0), data);
  EXPECT_NE(driver.control(static_cast<abi::Control>(3)), 0U);
  EXPECT_TRUE(rig.diagnosed({"size 8", "CTL: the value is 3", "0 to 2"}));
}

TEST_F(BadCommand, BusMasteringOff) {
  driver.pci().set_bus_master(false);
  const Counter reads = rig.counter(0, "dma.reads");
  EXPECT_NE(driver.try_command(Command::query_port, abi::CmdQueryPort{.port_num = 1}).err, 0U);
  EXPECT_TRUE(rig.diagnosed({"bus master bit", "cmd_slot_dma"}));
  EXPECT_EQ(rig.counter(0, "dma.reads"), reads);
  driver.pci().set_bus_master(true);
}

TEST(BadSharedRegion, ActivateAndRequestAreRefused) {
  Rig rig;
  sim::Driver& driver = rig.driver();
  using R = abi::SharedRegion;
  const auto good = driver.shared_region().load<R>(0);
  const std::vector<std::pair<std::function<void(R&)>, Words>> cases{
      {[](R& r) { r.async_ring_pages.num_pages = 0; },
       {"async_ring_pages.num_pages is 0", "2 to 512"}},
      {[](R& r) { r.cq_ring_pages.num_pages = 513; },
       {"cq_ring_pages.num_pages is 513", "2 to 512"}},
      {[](R& r) { r.cq_ring_pages.num_pages = 5; }, {"page_table entry 4"}},
      {[](R& r) { r.async_ring_pages.pdir_dma = 0; }, {"async_ring_pages.pdir_dma"}},
      {[](R& r) { r.cmd_slot_dma += 4000; }, {"cmd_slot_dma", "184"}},
      {[](R& r) { r.resp_slot_dma = 0; }, {"resp_slot_dma is 0x0"}},
      {[](R& r) { r.driver_version = 16; }, {"driver_version is 16", "17"}},
  };
  const auto expect_inactive = [&](const Words& words) {
    EXPECT_NE(driver.control(abi::Control::activate), 0U);
    EXPECT_TRUE(rig.diagnosed(words));
    EXPECT_NE(driver.try_command(Command::query_port, abi::CmdQueryPort{.port_num = 1}).err, 0U);
    EXPECT_TRUE(rig.diagnosed({"REQUEST", "shared region"}));
  };
  for (const auto& [spoil, words] : cases) {
    R region = good;
    spoil(region);
    driver.shared_region().store(0, region);
    driver.write(abi::Register::dsr_high,
                 static_cast<std::uint32_t>(driver.shared_region().bus_address() >> 32));
    expect_inactive(words);
  }
  driver.write(abi::Register::dsr_low, 0);
  driver.write(abi::Register::dsr_high, 0);
  expect_inactive({"address is 0x0", "ACTIVATE needs a shared region"});
  rig.host(0).probe();
  Pair(rig).transfer(WrOpcode::send, 8);
}

}  // namespace
}  // namespace pvrdma::test
