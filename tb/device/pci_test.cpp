// Configuration space, registers, interrupts and reset.

#include <deque>

#include "tb/device/rig.h"

namespace pvrdma::test {
namespace {

TEST(Pci, IdentityAndBarSizes) {
  Rig rig;
  sim::MmioPort& port = rig.host(0).machine().port;
  EXPECT_EQ(port.read_config(0), 0x082015ADU);
  EXPECT_EQ(port.read_config(0x3D, 1), 1U);
  const std::vector<std::pair<std::uint32_t, std::uint32_t>> sizing{
      {0x10, 0xFFFFC000}, {0x14, 0xFFFFF000}, {0x18, 0xFFE00004}, {0x1C, 0xFFFFFFFF},
      {0x20, 0},          {0x24, 0},          {0x28, 0},          {0x30, 0}};
  for (const auto& [offset, mask] : sizing) {
    port.write_config(offset, ~0U);
    EXPECT_EQ(port.read_config(offset), mask) << offset;
  }
  const std::uint32_t msix = rig.driver().pci().find_capability(0x11);
  EXPECT_EQ(port.read_config(msix + 2, 2) & 0x7FF, 2U);
  EXPECT_EQ(port.read_config(msix + 8), 0x2000U);
}

TEST(Pci, RegistersReadAsSpecified) {
  Rig rig{{"device.version", "19"}};
  EXPECT_EQ(rig.driver(1).read(abi::Register::version), 19U);
  EXPECT_EQ(rig.driver(1).read(abi::Register::mac_low), 0x00000002U);
  EXPECT_EQ(rig.driver(1).read(abi::Register::mac_high), 0x0200U);
  EXPECT_EQ(abi::load<std::uint64_t>(Bytes{0, 0, 0, 0xFF, 0xFE, 0, 0, 2}),
            rig.driver(1).caps().node_guid);
  EXPECT_EQ(rig.driver(1).caps().device_cap_flags2, 0U);
}

TEST(Pci, AMaskedVectorIsPendingUntilUnmasked) {
  Rig rig;
  Pair pair(rig);
  sim::Driver& driver = rig.driver();
  const auto pending_bits = [&] {
    return driver.machine().port.read(driver.pci().bar(0).base + 0x2000);
  };
  driver.pci().mask_vector(2, true);
  pair.a.sends.arm();
  pair.transfer(WrOpcode::rdma_write, 8);
  EXPECT_EQ(pending_bits(), 4U);
  EXPECT_EQ(pair.a.sends.events(), 0U);
  driver.pci().mask_vector(2, false);
  sim::run_until_quiet();
  EXPECT_EQ(pending_bits(), 0U);
  EXPECT_EQ(driver.interrupts().handled(abi::Vector::cq), 1U);
}

TEST(Pci, ImrHoldsBackOneCause) {
  Rig rig;
  Pair pair(rig);
  rig.driver().write(abi::Register::imr, 4);
  pair.a.sends.arm();
  pair.transfer(WrOpcode::rdma_write, 8);
  EXPECT_EQ(pair.a.state(), QpState::rts);
  EXPECT_EQ(pair.a.sends.events(), 0U);
  rig.driver().write(abi::Register::imr, 0);
  sim::run_until_quiet();
  EXPECT_EQ(pair.a.sends.events(), 1U);
}

TEST(Pci, WithoutMsixCommandsUseIntxAndIcrSaysOnlyThat) {
  Rig rig({}, {.msix = false});
  Pair pair(rig);
  pair.a.sends.arm();
  pair.transfer(WrOpcode::send, 100);
  EXPECT_FALSE(rig.host(0).machine().intx.read());
  EXPECT_EQ(pair.a.state(), QpState::rts);
  EXPECT_EQ(rig.driver().read(abi::Register::icr), 0U);
  EXPECT_EQ(rig.counter(0, "msix.messages"), 0U);
}

TEST(Pci, OnlyASuccessfulWaitCommandInterrupts) {
  Rig rig;
  const Counter before = rig.counter(0, "msix.messages");
  rig.driver().unbind_gid(0);
  EXPECT_NE(
      rig.driver().try_command(abi::Command::query_port, abi::CmdQueryPort{.port_num = 2}).err, 0U);
  EXPECT_TRUE(rig.diagnosed({"port_num"}));
  EXPECT_EQ(rig.driver().control(abi::Control::unquiesce), 0U);
  EXPECT_EQ(rig.counter(0, "msix.messages"), before);
  const auto response = rig.driver().command(
      abi::Command::query_port, abi::CmdQueryPort{.hdr = {.response = 42}, .port_num = 1});
  EXPECT_EQ(response.response, 42U);
  EXPECT_EQ(rig.counter(0, "msix.messages"), before + 1);
}

TEST(Pci, ControlOneQuiescesOnlyWithThe2016Meaning) {
  Rig rig{{"node.0.device.ctl1_quiesces", "on"}};
  Pair pair(rig);
  auto& [a, b] = pair;
  for (const std::uint32_t node : {0, 1})
    EXPECT_EQ(rig.driver(node).control(abi::Control::unquiesce), 0U);
  a.post(a.request(WrOpcode::rdma_write, b, 8));
  EXPECT_EQ(b.run(b.request(WrOpcode::rdma_read, a, 8)), WcStatus::success);
  sim::run_until_quiet();
  EXPECT_FALSE(a.sends.has_entry());
  EXPECT_EQ(rig.driver().control(abi::Control::activate), 0U);
  EXPECT_EQ(a.sent().status, WcStatus::success);
}

enum class Restart : std::uint8_t { control_reset, new_shared_region, reset_pin };

class Restarts : public testing::TestWithParam<Restart> {};

TEST_P(Restarts, UnderTrafficEndAllDmaAndAllowANewProbe) {
  Rig rig;
  {
    Pair pair(rig, {.timeout = 5, .retries = 0});
    for (int i = 0; i < 60; ++i) {
      const WrOpcode opcode = i % 2 == 0 ? WrOpcode::rdma_write : WrOpcode::rdma_read;
      pair.a.post(pair.a.request(opcode, pair.b, 30000));
      pair.b.post(pair.b.request(opcode, pair.a, 30000));
    }
    sim::run_for(10 * kMicrosecond);
    if (GetParam() == Restart::control_reset) rig.host(0).remove();
    if (GetParam() == Restart::new_shared_region) rig.host(0).probe({.gsi = false});
    if (GetParam() == Restart::reset_pin) {
      rig.system.reset(0);
      EXPECT_EQ(rig.host(0).machine().port.read_config(4, 2), 0U);
    }
    const Counter dma = rig.counter(0, "dma.reads") + rig.counter(0, "dma.writes");
    EXPECT_TRUE(sim::run_until_quiet());
    EXPECT_EQ(rig.counter(0, "dma.reads") + rig.counter(0, "dma.writes"), dma);
    EXPECT_EQ(rig.system.adapter(0).dump(), "");
    EXPECT_EQ(pair.b.state(), QpState::err);
    EXPECT_TRUE(rig.diagnosed({"dropped_packet"}));
  }
  rig.host(0).probe();
  Pair pair(rig);
  for (const WrOpcode opcode : kTransferOpcodes) pair.transfer(opcode, 9000);
}

INSTANTIATE_TEST_SUITE_P(All, Restarts,
                         testing::Values(Restart::control_reset, Restart::new_shared_region,
                                         Restart::reset_pin));

/// Makes objects until the device refuses, and returns how many there were.
template <typename Object, typename... Arguments>
std::size_t count_until_refused(Arguments&&... arguments) {
  std::deque<Object> objects;
  try {
    while (objects.size() < 1000) objects.emplace_back(arguments...);
  } catch (const sim::DeviceError&) {
    return objects.size();
  }
  return 0;
}

TEST(Limits, EveryAdvertisedCountIsReachedAndThenRefused) {
  Rig rig({{"device.max_qp", "12"},
           {"device.max_cq", "13"},
           {"device.max_mr", "14"},
           {"device.max_pd", "15"},
           {"device.max_srq", "9"},
           {"device.max_uar", "8"}});
  End end(rig.host(0));
  // Twice, since destroying must give everything back. The end holds some, and QPs 0 and 1 are
  // special.
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(count_until_refused<sim::QueuePair>(end.pd, end.sends, end.receives), 12U - 3);
    EXPECT_EQ(count_until_refused<sim::CompletionQueue>(end.context, 1), 13U - 2);
    EXPECT_EQ(count_until_refused<sim::MemoryRegion>(end.pd, end.buffer), 14U - 1);
    EXPECT_EQ(count_until_refused<sim::ProtectionDomain>(end.context), 15U - 1);
    EXPECT_EQ(count_until_refused<sim::SharedReceiveQueue>(end.pd, 1), 9U);
    EXPECT_EQ(count_until_refused<sim::Context>(rig.driver()), 8U - 2);
    EXPECT_TRUE(rig.diagnosed(
        {"max_qp of 12", "max_cq of 13", "max_mr of 14", "max_pd of 15", "max_srq of 9"}));
  }
}

TEST(Limits, TheLargestQueuesWorkWhenFull) {
  Rig rig;
  const abi::DeviceCaps caps = rig.driver().caps();
  Pair pair(rig, {},
            {.qp = {.send_depth = caps.max_qp_wr,
                    .recv_depth = caps.max_qp_wr,
                    .send_sges = caps.max_sge,
                    .recv_sges = caps.max_sge},
             .cq_entries = caps.max_cqe});
  auto& [a, b] = pair;
  std::vector<abi::Sge> from;
  std::vector<abi::Sge> to;
  for (std::uint32_t i = 0; i < caps.max_sge; ++i) {
    from.push_back(a.mr.sge(i, 1));
    to.push_back(b.mr.sge(i, 1));
  }
  // Only the last has data, which keeps the test quick.
  std::vector<sim::SendRequest> sends(caps.max_qp_wr, {.flags = 0});
  std::vector<sim::ReceiveRequest> receives(caps.max_qp_wr);
  sends.back() = {.sges = std::span<const abi::Sge>(from)};
  receives.back() = {1, std::span<const abi::Sge>(to)};
  ASSERT_TRUE(b.qp.post_recv(receives) && a.qp.post_send(sends));
  EXPECT_EQ(a.sent().status, WcStatus::success);
  for (std::uint32_t i = 1; i < caps.max_qp_wr; ++i) ASSERT_EQ(b.received().wr_id, 0U);
  EXPECT_EQ(b.received().wr_id, 1U);
  EXPECT_EQ(b.bytes(caps.max_sge), a.bytes(caps.max_sge));
}

}  // namespace
}  // namespace pvrdma::test
