#include <gmock/gmock.h>
#include <sysc/kernel/sc_dynamic_processes.h>

#include <numeric>
#include <stdexcept>
#include <vector>

#include "sim/system/system.h"

namespace pvrdma::sim {
namespace {

struct Side {
  explicit Side(Host& host, const QpInit& init = {})
      : buffer(host.allocate(8192)), context(host.driver()), qp(pd, cq, cq, init) {}

  Buffer buffer;
  Context context;
  ProtectionDomain pd{context};
  MemoryRegion region{pd, buffer};
  CompletionQueue cq{context, 16};
  QueuePair qp;
};

/// Sends 40 counting bytes into a receive of two SGEs, and checks that they arrive.
void expect_message_arrives(Side& from, Side& to, std::uint32_t flags = abi::kSendSignaled) {
  std::vector<std::uint8_t> bytes(40);
  std::iota(bytes.begin(), bytes.end(), static_cast<std::uint8_t>(now()));
  from.buffer.write(4080, bytes);
  const std::vector halves{to.region.sge(100, 30), to.region.sge(130, 500)};
  ASSERT_TRUE(to.qp.post_recv({.id = 7, .sges = halves}));
  ASSERT_TRUE(from.qp.post_send({.id = 8, .sges = from.region.sge(4080, 40), .flags = flags}));
  EXPECT_EQ(to.cq.wait(kSecond).value().wr_id, 7);
  EXPECT_EQ(from.cq.wait(kSecond).value().wr_id, 8);
  EXPECT_EQ(to.buffer.read(100, 40), bytes);
}

void expect_hosts_talk(System& system) {
  Side a(system.host(0));
  Side b(system.host(1), {.recv_sges = 2});
  connect(a.qp, b.qp);
  expect_message_arrives(a, b);
}

TEST(Verbs, WorkAgainAfterRemovalAndAfterReset) {
  System system;
  expect_hosts_talk(system);
  system.host(0).remove();
  system.host(0).probe();
  system.reset(1);
  system.host(1).probe({.msix = false});
  expect_hosts_talk(system);
  EXPECT_EQ(system.counter(0, "host.unmapped_dma") + system.counter(1, "host.unmapped_dma"), 0);
}

TEST(Verbs, WorkFromAThread) {
  System system({.probe = std::nullopt});
  bool finished = false;
  sc_core::sc_spawn([&] {
    system.host(0).probe();
    system.host(1).probe({.msix = false});
    expect_hosts_talk(system);
    finished = true;
  });
  sc_core::sc_start();
  EXPECT_TRUE(finished);
}

TEST(Verbs, WorkOverSeveralLapsWithEveryOption) {
  SystemConfig config;
  for (const char* option :
       {"doorbell_index", "wqe_push", "inline", "recv_prefetch", "cqe_valid_bit", "recv_in_cqe"}) {
    config.settings.push_back({std::string("option.") + option, "on"});
  }
  System system(config);
  Side a(system.host(0), {.send_depth = 2, .max_inline = 40});
  Side b(system.host(1), {.recv_depth = 2, .recv_sges = 2});
  connect(a.qp, b.qp);
  for (int i = 0; i < 70; ++i) expect_message_arrives(a, b, abi::kSendSignaled | abi::kSendInline);
  EXPECT_EQ(system.counter(0, "pcie.read.payload") + system.counter(1, "pcie.write.payload"), 0);
}

TEST(Verbs, PostingTakesEffectWhenTheCpuHasDoneIt) {
  System system({.settings = {{"host.post_send", "2us"}, {"host.doorbell", "1us"}}});
  Side a(system.host(0));
  ASSERT_TRUE(a.qp.post_send(SendRequest{}));
  run_for(3 * kMicrosecond - 1);
  EXPECT_EQ(a.qp.ring().load<abi::RingState>(0).tx.prod_tail, 0);
  run_for(1);
  EXPECT_EQ(a.qp.ring().load<abi::RingState>(0).tx.prod_tail, 1);
}

TEST(Verbs, RefuseWhatDoesNotFit) {
  System system;
  Side a(system.host(0), {.send_depth = 2});
  const std::vector<SendRequest> three(3);
  EXPECT_FALSE(a.qp.post_send(three));
  EXPECT_EQ(a.qp.next_operation().sequence, 0);
  const std::vector two(2, a.region.sge(0, 1));
  EXPECT_THROW(a.qp.post_send({.sges = two}), std::invalid_argument);
  EXPECT_THROW(QueuePair(a.pd, a.cq, a.cq, {.max_inline = 8}), DeviceError);
  EXPECT_THROW(CompletionQueue(a.context, 1 << 20), DeviceError);
}

TEST(Verbs, ResetDropsAQpsUnreadCompletionsAndNoOthers) {
  System system;
  Side a(system.host(0));
  QueuePair other(a.pd, a.cq, a.cq);
  connect(a.qp, other);
  for (QueuePair* qp : {&a.qp, &other, &a.qp}) {
    qp->post_send({.opcode = abi::WrOpcode::rdma_write});
    run_for(100 * kMicrosecond);
  }
  a.qp.move_to(abi::QpState::reset);
  EXPECT_EQ(a.cq.poll().value().qp, other.handle());
  EXPECT_FALSE(a.cq.poll());
}

}  // namespace
}  // namespace pvrdma::sim
