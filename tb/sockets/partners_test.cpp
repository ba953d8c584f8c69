// The whole adapter, with an awkward partner and a protocol checker on every socket.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tb/sockets/checked_system.h"

namespace pvrdma::test {
namespace {

using testing::IsEmpty;

/// Posts a burst of SENDs, and counts the completions whose payload was not yet in memory.
int count_premature_completions(Ends& ends, std::uint32_t length) {
  constexpr std::uint32_t kMessages = 24;
  const Bytes sent = random_bytes(std::size_t{kMessages} * length, now());
  ends.a.buffer.write(0, sent);
  for (std::uint64_t i = 0; i < kMessages; ++i) ends.b.post_receive(length, i + 1, i * length);
  for (std::uint64_t i = 0; i < kMessages; ++i)
    ends.a.post({.opcode = WrOpcode::send, .sges = ends.a.mr.sge(i * length, length)});
  int premature = 0;
  for (std::uint64_t i = 0; i < kMessages; ++i) {
    const abi::Cqe cqe = ends.b.received();
    const bool whole = cqe.status == WcStatus::success && cqe.wr_id == i + 1 &&
                       ends.b.bytes(length, i * length) == ends.a.bytes(length, i * length);
    premature += whole ? 0 : 1;
  }
  for (std::uint32_t i = 0; i < kMessages; ++i) EXPECT_EQ(ends.a.sent().status, WcStatus::success);
  return premature;
}

void expect_one_sided_verbs(Ends& ends) {
  constexpr std::uint32_t kLength = 40000;
  auto& [a, b] = ends;
  const Bytes written = random_bytes(kLength, now());
  a.buffer.write(0, written);
  ASSERT_EQ(a.run(a.request(WrOpcode::rdma_write, b, kLength)), WcStatus::success);
  a.buffer.write(0, Bytes(kLength));
  ASSERT_EQ(a.run(a.request(WrOpcode::rdma_read, b, kLength)), WcStatus::success);
  EXPECT_EQ(a.bytes(kLength), written);

  sim::SendRequest add = a.request(WrOpcode::atomic_fetch_and_add, b, 8);
  add.compare_add = 3;
  for (std::uint64_t i = 0; i < 4; ++i) {
    ASSERT_EQ(a.run(add), WcStatus::success);
    EXPECT_EQ(a.buffer.load<std::uint64_t>(0), abi::load<std::uint64_t>(written) + 3 * i);
  }
}

void expect_each_interrupt_after_its_entry(Ends& ends) {
  sim::CompletionQueue& cq = ends.b.receives;
  cq.on_event([&cq] { EXPECT_TRUE(cq.has_entry()); });
  for (int i = 0; i < 10; ++i) {
    const std::uint64_t before = cq.events();
    cq.arm();
    ends.b.post_receive(64);
    sim::run_for(20 * kMicrosecond);
    ends.a.post(ends.a.request(WrOpcode::send, ends.b, 64));
    ASSERT_TRUE(sim::run_until([&] { return cq.events() > before; }, kSecond));
    EXPECT_EQ(ends.b.received().status, WcStatus::success);
    EXPECT_EQ(ends.a.sent().status, WcStatus::success);
  }
}

void expect_all_to_work(CheckedSystem& system) {
  system.probe();
  {
    Ends ends(system);
    for (const std::uint32_t length : {8, 9000})
      EXPECT_EQ(count_premature_completions(ends, length), 0);
    expect_one_sided_verbs(ends);
    expect_each_interrupt_after_its_entry(ends);
  }
  sim::run_until_quiet();
  EXPECT_THAT(system.diagnostics, IsEmpty());
  for (const CheckedSystem::Node& node : system.nodes) {
    for (const auto& [name, link] : node.links) {
      EXPECT_GT(link->before.requests, 0) << name;
      EXPECT_EQ(link->before.unfinished() + link->behind.unfinished(), 0) << name;
    }
  }
}

class EverySocket : public testing::TestWithParam<Manner> {};

TEST_P(EverySocket, KeepsTheBaseProtocolAndTheData) {
  CheckedSystem system({.manner = [](const std::string&) { return GetParam(); }});
  expect_all_to_work(system);
}

INSTANTIATE_TEST_SUITE_P(Partners, EverySocket, testing::ValuesIn(kManners));

class MixedPartners : public testing::TestWithParam<int> {};

TEST_P(MixedPartners, KeepTheBaseProtocolAndTheData) {
  Random random(GetParam(), "manners");
  CheckedSystem system(
      {.manner =
           [&random](const std::string&) { return kManners.at(random.below(kManners.size())); },
       .seed = random.bits()});
  expect_all_to_work(system);
}

INSTANTIATE_TEST_SUITE_P(Seeds, MixedPartners, testing::Range(0, 12));

CheckedSystem::Options only(const std::string& awkward_link, Manner manner) {
  return {.manner = [=](const std::string& link) {
    return link == awkward_link ? manner : Manner::wire;
  }};
}

TEST(BankedMemory, NoCompletionOrInterruptIsSeenBeforeWhatItAnnounces) {
  CheckedSystem system(only("dma", Manner::reordering));
  expect_all_to_work(system);
}

TEST(BankedMemory, ShowsCompletionsTooEarlyIfItIsWronglyDeclaredOrdered) {
  CheckedSystem::Options options = only("dma", Manner::reordering);
  options.ordered_dma = true;
  CheckedSystem system(options);
  system.probe();
  Ends ends(system);
  int premature = 0;
  for (std::uint64_t i = 1; i <= 20; ++i) {
    ends.b.post_receive(64, i, 64 * i);
    ends.a.post(ends.a.request(WrOpcode::send, ends.b, 64));
    if (ends.b.received().wr_id != i || ends.b.bytes(64, 64 * i) != ends.a.bytes(64)) ++premature;
    sim::run_for(20 * kMicrosecond);
  }
  EXPECT_GT(premature, 0);
}

TEST(ResponseExclusion, HoldsAtAFullReceiveBufferAndABusyUplinkWhenEndRespIsLate) {
  CheckedSystem system({.manner =
                            [](const std::string& link) {
                              return link.starts_with("ethernet") ? Manner::late : Manner::wire;
                            },
                        .settings = {{"qp.rx_buffer", "8KiB"}, {"node.1.pcie.lanes", "1"}},
                        .ordered_dma = true});
  expect_all_to_work(system);
  EXPECT_GT(system.counter(1, "qp.rx_stalls"), 0);
  EXPECT_GT(system.counter(0, "link.pauses_received"), 0);
}

class LostWrite : public testing::TestWithParam<Manner> {};

TEST_P(LostWrite, IsNeverReportedAsASuccess) {
  CheckedSystem system({.manner = [](const std::string&) { return GetParam(); }});
  system.probe();
  Ends ends(system);
  auto& [a, b] = ends;
  b.post_receive(64);
  // Nothing is mapped that high.
  system.link(1, "dma").behind.on_request = [](Payload& payload) {
    if (payload.is_write() && payload.get_extension<DmaTag>()->purpose == DmaPurpose::payload)
      payload.set_address(std::uint64_t{1} << 62);
  };
  a.post(a.request(WrOpcode::send, b, 64));
  EXPECT_EQ(b.received().status, WcStatus::loc_prot_err);
  EXPECT_EQ(b.state(), QpState::err);
}

INSTANTIATE_TEST_SUITE_P(Partners, LostWrite, testing::ValuesIn(kManners));

TEST(LockingBus, IsNamedAndEndsBringUp) {
  CheckedSystem system({.manner = [](const std::string& link) {
    return link == "mmio" || link == "dma" ? Manner::locking : Manner::wire;
  }});
  EXPECT_THROW(system.host(0).probe(), std::runtime_error);
  EXPECT_THAT(system.diagnostics,
              testing::Contains(testing::AllOf(testing::StartsWith("mmio_deadlock"),
                                               testing::HasSubstr("locked"))));
}

class ResetInMidTraffic : public testing::TestWithParam<Manner> {};

TEST_P(ResetInMidTraffic, GivesNoFalseDiagnosticAndLeavesNothingOpen) {
  CheckedSystem system({.manner = [](const std::string&) { return GetParam(); }});
  system.probe();
  {
    Ends ends(system);
    for (int i = 0; i < 16; ++i) ends.a.post(ends.a.request(WrOpcode::rdma_write, ends.b, 1 << 18));
    ASSERT_TRUE(sim::run_until([&] { return system.counter(1, "roce.rx_packets") > 40; }, kSecond));
    system.host(0).driver().abandon();
    for (const bool level : {true, false}) {
      system.nodes[0].reset.write(level);
      sim::run_for(kNanosecond);
    }
    sim::run_until_quiet();
  }
  // The peer's ACKs that were on the cable really are dropped.
  EXPECT_THAT(std::exchange(system.diagnostics, {}),
              testing::Each(testing::StartsWith("dropped_packet")));
  expect_all_to_work(system);
}

INSTANTIATE_TEST_SUITE_P(Partners, ResetInMidTraffic, testing::Values(Manner::wire, Manner::late));

}  // namespace
}  // namespace pvrdma::test
