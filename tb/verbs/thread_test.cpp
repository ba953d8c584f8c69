// The calls that block, from SC_THREADs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sysc/kernel/sc_dynamic_processes.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <stdexcept>
#include <systemc>
#include <utility>
#include <vector>

#include "sim/verbs/verbs.h"

namespace pvrdma::verbs {
namespace {

using sc_core::SC_MS;
using sc_core::sc_spawn;
using sc_core::sc_start;
using sc_core::sc_time;
using sc_core::SC_US;

struct Peer {
  Peer(Cluster& cluster, std::uint32_t node) : process(cluster, node) {}

  void send() { EXPECT_TRUE(qp.post_send({.sges = memory.sge(0, 8)})); }
  void expect(std::uint64_t id) { EXPECT_TRUE(qp.post_recv({id, memory.sge(0, 8)})); }

  Process process;
  MemoryRegion memory{process, 64};
  CompletionQueue cq{process, 16};
  QueuePair qp{process, cq};
};

/// The parameter is the kernel's time resolution in femtoseconds.
class Threads : public testing::TestWithParam<int> {
 protected:
  Threads() {
    client_.qp.connect(server_.qp.address());
    server_.qp.connect(client_.qp.address());
    server_.expect(1);
    server_.expect(2);
    server_.cq.on_entry([this] { visible_ = elapsed(); });
    run_for(10 * kMicrosecond);
    start_ = sc_core::sc_time_stamp();
  }

  sc_time elapsed() const { return sc_core::sc_time_stamp() - start_; }
  static sc_core::sc_process_handle after(double microseconds, std::function<void()> action) {
    return sc_spawn([microseconds, action = std::move(action)] {
      sc_core::wait(microseconds, SC_US);
      action();
    });
  }
  /// A thread that notes when `call` returns.
  sc_core::sc_process_handle time_return_of(std::function<void()> call) {
    return sc_spawn([this, call = std::move(call)] {
      call();
      returned_.push_back(elapsed());
    });
  }

  bool resolution_is_set_ = (sc_core::sc_set_time_resolution(GetParam(), sc_core::SC_FS), true);
  Reports reports_;
  Cluster cluster_{reports_};
  Peer client_{cluster_, 0};
  Peer server_{cluster_, 1};
  sc_time start_;
  sc_time visible_;  ///< Of the server's latest entry.
  std::vector<sc_time> returned_;
  bool flag_ = false;
};
INSTANTIATE_TEST_SUITE_P(Femtoseconds, Threads, testing::Values(1000, 1));

TEST_P(Threads, AServerGetsWhatAClientPostsLaterWhenItBecomesVisible) {
  time_return_of([this] { EXPECT_EQ(server_.cq.wait(kMillisecond).value().wr_id, 1U); });
  after(5, [this] { client_.send(); });
  after(500, [] {});
  sc_start();
  EXPECT_THAT(returned_, testing::ElementsAre(visible_));
  EXPECT_GT(visible_, sc_time(5, SC_US));
  EXPECT_LT(visible_, sc_time(15, SC_US));
}

TEST_P(Threads, AServerGetsWhatScMainPostsBetweenTwoRuns) {
  time_return_of([this] { EXPECT_TRUE(server_.cq.wait()); });
  sc_start(5, SC_US);
  client_.send();
  sc_start();
  EXPECT_THAT(returned_, testing::ElementsAre(visible_));
}

TEST_P(Threads, TwoThreadsOnOneQueueGetAnEntryEach) {
  std::multiset<std::uint64_t> ids;
  for (int i = 0; i < 2; ++i)
    sc_spawn([&] { ids.insert(server_.cq.wait(kMillisecond).value().wr_id); });
  after(5, [this] { client_.send(); });
  after(50, [this] { client_.send(); });
  sc_start();
  EXPECT_THAT(ids, testing::ElementsAre(1, 2));
}

TEST_P(Threads, LimitsExpireOnTimeAndIdleTimeIsFree) {
  for (const Time limit : {kSecond, 3 * kMicrosecond, Time{0}})
    time_return_of([this, limit] { EXPECT_FALSE(server_.cq.wait(limit)); });
  time_return_of([] { run_for(7 * kMillisecond); });
  const std::uint64_t deltas = sc_core::sc_delta_count();
  sc_start();
  EXPECT_THAT(returned_, testing::ElementsAre(sc_core::SC_ZERO_TIME, sc_time(3, SC_US),
                                              sc_time(7, SC_MS), sc_time(1000, SC_MS)));
  EXPECT_LT(sc_core::sc_delta_count() - deltas, 20U);
}

TEST_P(Threads, ALimitExpiresOnTimeInScMainToo) {
  after(500, [] {});
  EXPECT_FALSE(server_.cq.wait(3 * kMicrosecond));
  EXPECT_EQ(elapsed(), sc_time(3, SC_US));
  EXPECT_FALSE(server_.cq.wait(997 * kMicrosecond));
  EXPECT_EQ(elapsed(), sc_time(1, SC_MS));
  EXPECT_FALSE(server_.cq.wait());
  EXPECT_EQ(elapsed(), sc_time(1, SC_MS));
}

TEST_P(Threads, AForeignEventMakesAConditionTrueAtItsVeryLimit) {
  sc_core::sc_event event;
  sc_spawn([&] {
    sc_core::wait(event);
    for (int delta = 0; delta < 3; ++delta) sc_core::wait(sc_core::SC_ZERO_TIME);
    flag_ = true;
  });
  event.notify(4, SC_US);
  time_return_of([this] { EXPECT_TRUE(run_until([this] { return flag_; }, 4 * kMicrosecond)); });
  sc_start();
  EXPECT_THAT(returned_, testing::ElementsAre(sc_time(4, SC_US)));
}

TEST_P(Threads, AConditionStillHoldsWhenItsThreadResumes) {
  int tokens = 0;
  for (int i = 0; i < 3; ++i) {
    time_return_of([&tokens] {
      run_until([&tokens] { return tokens > 0; });
      EXPECT_GE(--tokens, 0);
    });
  }
  after(1, [&tokens] { tokens = 2; });
  after(2, [&tokens] { tokens = 1; });
  sc_start();
  EXPECT_THAT(returned_,
              testing::ElementsAre(sc_time(1, SC_US), sc_time(1, SC_US), sc_time(2, SC_US)));
}

TEST_P(Threads, AProcessThatAlsoWaitsForTheEndOfAnInstantGetsThere) {
  time_return_of([this] { run_until([this] { return flag_; }); });
  after(1, [this] {
    while (sc_core::sc_pending_activity_at_current_time()) sc_core::wait(sc_core::SC_ZERO_TIME);
    flag_ = true;
  });
  sc_start();
  ASSERT_EQ(returned_.size(), 1U);
  EXPECT_LE(returned_[0], sc_time(1'000'001, sc_core::SC_PS));
}

TEST_P(Threads, ThreadsAndScMainMakeControlCallsOnOneHostAtOnce) {
  std::set<std::uint32_t> keys;
  std::vector<std::optional<Peer>> peers(10);
  const auto connect_and_send = [&](std::size_t pair) {
    Peer& first = peers[2 * pair].emplace(cluster_, 0);
    Peer& second = peers[2 * pair + 1].emplace(cluster_, 0);
    keys.insert({first.memory.rkey(), second.memory.rkey()});
    first.qp.connect(second.qp.address());
    second.qp.connect(first.qp.address());
    second.expect(pair);
    first.memory.store(0, pair);
    first.send();
    EXPECT_EQ(second.cq.wait(kMillisecond).value().wr_id, pair);
    EXPECT_EQ(second.memory.load<std::size_t>(0), pair);
  };
  for (std::size_t pair = 1; pair < 5; ++pair)
    time_return_of([&, pair] { connect_and_send(pair); });
  connect_and_send(0);
  sc_start();
  EXPECT_EQ(returned_.size(), 4U);
  EXPECT_EQ(keys.size(), 10U);
}

TEST_P(Threads, AKilledThreadIsForgotten) {
  auto victim = time_return_of([this] { server_.cq.wait(); });
  after(1, [&victim] { victim.kill(); });
  after(2, [this] { client_.send(); });
  sc_start();
  EXPECT_THAT(returned_, testing::IsEmpty());
  EXPECT_TRUE(server_.cq.poll());
}

TEST_P(Threads, WhatAConditionThrowsReachesItsThread) {
  const auto condition = [this] { return flag_ ? throw std::range_error("mine") : false; };
  time_return_of([&] { EXPECT_THROW(run_until(condition), std::range_error); });
  after(1, [this] { flag_ = true; });
  sc_start();
  EXPECT_EQ(returned_.size(), 1U);
}

TEST_P(Threads, ScStopEndsAWaitInScMain) {
  after(1, [] { sc_core::sc_stop(); });
  after(2, [] {});
  EXPECT_FALSE(server_.cq.wait(kMillisecond));
  EXPECT_EQ(elapsed(), sc_time(1, SC_US));
}

TEST_P(Threads, RunningBeyondTheEndOfTimeIsRefused) {
  EXPECT_THAT([] { run_for(GetParam() == 1 ? 20'000 * kSecond : kEndOfTime); },
              testing::ThrowsMessage<std::out_of_range>(
                  testing::HasSubstr(GetParam() == 1 ? "resolution of 1 fs" : "100 days")));
}

}  // namespace
}  // namespace pvrdma::verbs
