// The supervisor's layers, each with no program or with no model.

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "posix/subprocess.h"
#include "sim/exec/cm/connection_manager.h"
#include "sim/exec/rdma/user_queues.h"
#include "sim/exec/threads/headway.h"
#include "sim/exec/time/clock.h"
#include "sim/exec/time/idle_pace.h"
#include "sim/exec/trace/instruction.h"
#include "sim/exec/trace/loop.h"
#include "sim/host/stepping.h"

namespace pvrdma::exec {
namespace {

int error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const CallError& error) {
    return error.number;
  }
  return 0;
}

TEST(Instruction, DecodesStoresAsTheAssemblerEncodesThem) {
  const user_regs_struct registers{.r9 = 9, .rax = 0xFFFF'FFFF'0000'0001, .rsi = 6};
  const auto decoded = [&registers](const Instruction::Bytes& bytes) {
    const auto store = Instruction(bytes).store(registers).value_or(Instruction::Store{});
    return std::pair(store.value, store.length);
  };
  EXPECT_EQ(decoded({0x89, 0x02}), std::pair(1U, 2U));                    // mov %eax,(%rdx)
  EXPECT_EQ(decoded({0x44, 0x89, 0x48, 0x04}), std::pair(9U, 4U));        // mov %r9d,4(%rax)
  EXPECT_EQ(decoded({0x41, 0x89, 0x74, 0x24, 0x08}), std::pair(6U, 5U));  // mov %esi,8(%r12)
  EXPECT_EQ(decoded({0x89, 0xB0, 0, 8, 0, 0}), std::pair(6U, 6U));        // mov %esi,0x800(%rax)
  EXPECT_EQ(decoded({0xC7, 0x00, 5, 0, 0, 0}), std::pair(5U, 6U));        // movl $5,(%rax)
  EXPECT_EQ(decoded({0x48, 0x89, 0x02}).second, 0);                       // mov %rax,(%rdx)
  EXPECT_EQ(decoded({0x8B, 0x02}).second, 0);                             // mov (%rdx),%eax
}

/// Runs `body` in a traced child, and searches that for a loop.
template <typename Check>
void with_loop_in(void (*body)(volatile int&), Check check) {
  auto* flag = static_cast<volatile int*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  posix::Subprocess child([&] {
    flag[1] = 1;
    body(flag[0]);
    for (;;) pause();
    return 0;
  });
  while (flag[1] == 0) usleep(100);
  usleep(50'000);
  Tracer tracer;
  Tracer::seize(child.id());
  Tracee tracee(tracer, child.id());
  tracee.interrupt();
  check(tracee, find_loop(tracee, 400).loop, flag[0]);
}

TEST(Loops, ASpinIsLeftOnlyWhenMemoryChanges) {
  with_loop_in(
      [](volatile int& flag) {
        while (flag == 0) __builtin_ia32_pause();
      },
      [](Tracee& tracee, const std::optional<Loop>& loop, volatile int& flag) {
        ASSERT_TRUE(loop && !loop->counts && loop->pauses);
        EXPECT_EQ(tracee.registers().rip, loop->address);
        EXPECT_TRUE(run_turn(tracee, *loop).loop);
        flag = 1;
        EXPECT_FALSE(run_turn(tracee, *loop).loop);
      });
}

TEST(Loops, CountingIsToldFromComputing) {
  with_loop_in(
      [](volatile int& flag) {
        for (volatile unsigned turns = 0; flag == 0;) turns = turns + 1;
      },
      [](Tracee&, const std::optional<Loop>& loop, auto&) { EXPECT_TRUE(loop && loop->counts); });
  with_loop_in(
      [](volatile int& flag) {
        for (volatile double sum = 1; flag == 0;) sum = sum * 1.0000001;
      },
      [](Tracee&, const std::optional<Loop>& loop, auto&) { EXPECT_FALSE(loop); });
}

TEST(Clocks, ReadAndSetAgree) {
  for (const clockid_t id : {CLOCK_REALTIME, CLOCK_MONOTONIC}) {
    const Clock clock(id);
    EXPECT_EQ(clock.instant(clock.read(2'500'000'001'000)), 2'500'000'001'000);
    EXPECT_EQ(clock.instant({1, 0}), 0);
    EXPECT_EQ(clock.instant({LONG_MAX, 0}), kNever);
    EXPECT_EQ(error_of([&] { clock.instant({1, -1}); }), EINVAL);
  }
  EXPECT_EQ(counter_at(kSecond) - counter_at(0), 2'000'000'000);
}

TEST(IdlePace, AWaitOvershootsByAFractionAndCostsFewSteps) {
  for (const auto& [look, most_over] :
       {std::pair(IdlePace::Look::clock, 1.0 / 64), {IdlePace::Look::poll, 0.25}}) {
    IdlePace pace;
    Time at = 0;
    int steps = 0;
    for (; at < 300 * kMicrosecond; ++steps) at += pace.visit(1, look, at).length;
    EXPECT_LE(at, 300 * kMicrosecond * (1 + most_over));
    EXPECT_LT(steps, 12 / most_over);
    pace.disturb(at);
    EXPECT_EQ(pace.visit(1, look, at).length, 0);
  }
}

TEST(Headway, ASleeperIsWaitedForButNotForEver) {
  Headway headway(kSecond);
  headway.note_try();
  headway.note_sleep(0, 60 * kSecond);
  EXPECT_FALSE(headway.has_stalled(61 * kSecond));
  headway.note_sleep(60 * kSecond, 120 * kSecond);
  EXPECT_TRUE(headway.has_stalled(62 * kSecond));
  headway.note_progress(62 * kSecond);
  EXPECT_FALSE(headway.has_stalled(200 * kSecond));
}

TEST(ProviderRing, TakesWhatWasPostedAcrossTheWrap) {
  auto* memory = static_cast<std::uint8_t*>(
      mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const auto space = std::make_shared<AddressSpace>(getpid(), [](auto) {});
  const PinnedPages pages(space, reinterpret_cast<std::uint64_t>(memory), 8192, true);
  ProviderRing ring(pages, 0, pages, 4096, 4, 1);
  std::ranges::copy(std::string("abcd"), memory + 4096);
  memory[0] = 3;
  EXPECT_THAT(ring.take_new(), testing::ElementsAre('a', 'b', 'c'));
  memory[0] = 5;
  EXPECT_THAT(ring.take_new(), testing::ElementsAre('d', 'a'));
  EXPECT_THAT(ring.take_new(), testing::IsEmpty());
  EXPECT_EQ(error_of([&] { ProviderRing(pages, 0, pages, 4096, 64, 128); }), EINVAL);
}

TEST(ConnectionManager, BothSidesAgreeOnTheirQps) {
  const Endpoint first{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, 1}, 7000};
  std::vector<NodeIdentity> nodes(2, {.ipv4 = first.ip});
  nodes[1].ipv4.back() = 2;
  ConnectionManager manager(nodes, {4096, 1024}, 1);
  ConnectionManager::Channel server{0, {}, [] {}};
  ConnectionManager::Channel client{1, {}, [] {}};
  const auto next = [&manager](ConnectionManager::Channel& channel, ConnectionManager::Event type) {
    EXPECT_TRUE(sim::run_until([&] { return !channel.events.empty(); }));
    const rdma_ucm_event_resp event = manager.take_event(channel);
    EXPECT_EQ(event.event, type);
    return event.id;
  };
  const std::uint32_t listener = manager.create(server, {.uid = 1, .ps = RDMA_PS_TCP});
  const std::uint32_t asker = manager.create(client, {.uid = 2, .ps = RDMA_PS_TCP});
  manager.bind(server, listener, first);
  manager.listen(server, listener);
  manager.resolve_address(client, asker, {}, first);
  next(client, ConnectionManager::kAddressResolved);
  manager.resolve_route(client, asker);
  next(client, ConnectionManager::kRouteResolved);
  manager.connect(client,
                  {{.qp_num = 20, .initiator_depth = 4, .retry_count = 5, .valid = 1}, asker});
  const std::uint32_t asked = next(server, ConnectionManager::kConnectRequest);
  manager.accept(server, {3, {.qp_num = 30, .responder_resources = 4, .valid = 1}, asked});
  next(client, ConnectionManager::kConnectResponse);

  const auto rts = static_cast<std::uint32_t>(abi::QpState::rts);
  const ib_uverbs_qp_attr active = manager.qp_attributes(client, asker, rts);
  const ib_uverbs_qp_attr passive = manager.qp_attributes(server, asked, rts);
  EXPECT_THAT((std::array{active.dest_qp_num, passive.dest_qp_num}), testing::ElementsAre(30, 20));
  EXPECT_EQ(std::pair(+active.sq_psn, +active.rq_psn), std::pair(+passive.rq_psn, +passive.sq_psn));
  EXPECT_THAT((std::array{active.max_rd_atomic, passive.max_dest_rd_atomic}), testing::Each(4));
  EXPECT_THAT((std::array{active.retry_cnt, passive.retry_cnt}), testing::Each(5));
  EXPECT_THAT((std::array{active.path_mtu, passive.path_mtu}), testing::Each(abi::mtu_code(1024)));

  manager.accept(client, {.id = asker});
  next(server, ConnectionManager::kEstablished);
  manager.close(client);
  next(server, ConnectionManager::kDisconnected);
  EXPECT_EQ(manager.destroy(server, asked), 2);
  EXPECT_EQ(error_of([&] { manager.listen(server, asked); }), ENOENT);
}

}  // namespace
}  // namespace pvrdma::exec
