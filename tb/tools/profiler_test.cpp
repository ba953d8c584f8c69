#include "sim/tools/profiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "sim/report/json.h"
#include "sim/study/forked_run.h"
#include "sim/verbs/verbs.h"

namespace pvrdma::verbs {
namespace {

using abi::WrOpcode;
using sim::Result;
using testing::HasSubstr;

struct Party {
  Party(Cluster& cluster, std::uint32_t node, const QpInit& init = {})
      : process(cluster, node), qp(process, cq, cq, init) {}

  Process process;
  MemoryRegion memory{process, 4096};
  CompletionQueue cq{process, 64};
  QueuePair qp;
};

struct Connected {
  explicit Connected(Cluster& cluster, const QpInit& init = {})
      : client(cluster, 0, init), server(cluster, 1, init) {
    client.qp.connect(server.qp.address());
    server.qp.connect(client.qp.address());
  }

  SendRequest request(WrOpcode opcode, std::uint32_t bytes = 64, bool signalled = true) {
    return {.id = ++last_id,
            .opcode = opcode,
            .sges = client.memory.sge(0, bytes),
            .flags = signalled ? abi::kSendSignaled : 0,
            .remote_address = server.memory.address(),
            .rkey = server.memory.rkey()};
  }
  /// Returns its latency.
  Time perform(const SendRequest& request) {
    const Time start = client.process.time();
    EXPECT_TRUE(client.qp.post_send(request));
    EXPECT_TRUE(client.cq.wait(kSecond));
    return client.process.time() - start;
  }

  Party client;
  Party server;
  std::uint64_t last_id = 0;
};

std::vector<Result> results_of(const Profiler& profiler) {
  return sim::report_from_json(profiler.json()).outcome.results;
}

double stage_ns(const Result& result, const std::string& name) {
  const auto stage = std::ranges::find(result.stages, name, &sim::StageTime::name);
  return stage == result.stages.end() ? 0 : stage->mean_ns;
}

class Profiled : public testing::Test {
 protected:
  Reports reports_;
  Cluster cluster_{reports_};
  Profiler profiler_{cluster_, "mine"};
  Connected pair_{cluster_};
};

class LikeRun : public testing::TestWithParam<std::pair<sim::Verb, WrOpcode>> {};
INSTANTIATE_TEST_SUITE_P(Profiler, LikeRun,
                         testing::Values(std::pair(sim::Verb::write, WrOpcode::rdma_write),
                                         std::pair(sim::Verb::read, WrOpcode::rdma_read),
                                         std::pair(sim::Verb::fetch_add,
                                                   WrOpcode::atomic_fetch_and_add)));

TEST_P(LikeRun, TheSameRequestsGiveTheSameFigures) {
  const auto [verb, opcode] = GetParam();
  const PresetSettings preset("pvrdma");
  const sim::Flow flow{
      .name = "run", .verb = verb, .sizes = {{8, 8}}, .count = 200, .warmup = 10, .depth = 1};
  const Result expected =
      sim::simulate_all({{sim::Scenario{.flows = {flow}}, preset.cluster()}}).at(0).results.at(0);

  Reports reports;
  Cluster cluster(reports, {preset.cluster()});
  Profiler profiler(cluster, "mine", preset);
  Connected pair(cluster);
  for (int i = -10; i < 200; ++i) {
    if (i == 0) profiler.restart();
    pair.perform(pair.request(opcode, 8));
  }
  const Result result = results_of(profiler).at(0);
  EXPECT_EQ(result.test, expected.test);
  EXPECT_EQ(result.completed, 200U);
  // The two start at different phases of the slice's clock.
  EXPECT_NEAR(result.latency_ns.value().mean, expected.latency_ns.value().mean, 1);
  EXPECT_NEAR(result.rate_mpps.value() / expected.rate_mpps.value(), 1, 0.001);
  ASSERT_EQ(result.stages.size(), expected.stages.size());
  for (const sim::StageTime& stage : expected.stages)
    EXPECT_NEAR(stage_ns(result, stage.name), stage.mean_ns, 1) << stage.name;
}

TEST(ProfilerObserves, AndChangesNoTime) {
  std::vector<std::string> times(2);
  const auto run = [](std::size_t profiled) {
    Reports reports;
    Cluster cluster(reports);
    std::optional<Profiler> profiler;
    if (profiled != 0) profiler.emplace(cluster, "mine");
    Connected pair(cluster);
    std::string text;
    for (int i = 0; i < 20; ++i)
      text += std::to_string(pair.perform(pair.request(WrOpcode::rdma_read))) + " ";
    return text;
  };
  sim::run_in_children(2, {}, run, [&times](std::size_t index, const sim::ChildResult& child) {
    EXPECT_EQ(child.status, sim::ChildResult::Status::done) << child.text;
    times[index] = child.text;
  });
  EXPECT_EQ(times[0], times[1]);
}

TEST_F(Profiled, EachFlowsStagesAddUpToWhatTheProcessSaw) {
  Connected other(cluster_);
  const Time write = pair_.perform(pair_.request(WrOpcode::rdma_write));
  const Time read = pair_.perform(pair_.request(WrOpcode::rdma_read, 4096));
  const Time second_write = other.perform(other.request(WrOpcode::rdma_write, 1000));
  const auto stages = profiler_.stages();
  const auto total = [&stages](const char* flow) {
    double sum = 0;
    for (const Profiler::StageTime& stage : stages.at(flow)) sum += stage.mean_ns;
    return sum;
  };
  EXPECT_EQ(stages.size(), 3U);
  EXPECT_NEAR(total("mine.0.1.write"), to_ns(write), 1e-6);
  EXPECT_NEAR(total("mine.0.1.read"), to_ns(read), 1e-6);
  EXPECT_NEAR(total("mine.0.1.write.2"), to_ns(second_write), 1e-6);
  EXPECT_THAT(profiler_.text(), HasSubstr("mine.0.1.read"));
  EXPECT_THAT(profiler_.html(), HasSubstr("mine.0.1.read"));
}

TEST_F(Profiled, UnsignalledRequestsCountForBandwidthOnceALaterOneIsPolled) {
  const Time start = pair_.client.process.time();
  for (int i = 0; i < 9; ++i)
    pair_.client.qp.post_send(pair_.request(WrOpcode::rdma_write, 1000, false));
  EXPECT_EQ(results_of(profiler_).at(0).unfinished, 9U);
  const Time last = pair_.perform(pair_.request(WrOpcode::rdma_write, 1000));
  const Result result = results_of(profiler_).at(0);
  EXPECT_EQ(result.completed, 10U);
  EXPECT_NEAR(result.latency_ns.value().mean, to_ns(last), 1e-6);
  EXPECT_NEAR(result.bandwidth_gbps.value(), 80'000 / to_ns(pair_.client.process.time() - start),
              1e-6);
}

TEST_F(Profiled, ARefusedPostIsNotCounted) {
  Connected small(cluster_, {.send_depth = 2, .signal_all = true});
  for (const bool fits : {true, true, false})
    EXPECT_EQ(small.client.qp.post_send(small.request(WrOpcode::rdma_write, 8, false)), fits);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(small.client.cq.wait(kSecond));
  small.perform(small.request(WrOpcode::rdma_write, 8, false));
  const Result result = results_of(profiler_).at(0);
  EXPECT_EQ(result.iterations, 3U);
  EXPECT_EQ(result.completed, 3U);
}

TEST_F(Profiled, AnErrorFailsTheReportAndHasNoLatency) {
  reports_.on_diagnostic({});
  std::vector requests(3, pair_.request(WrOpcode::rdma_write, 8, false));
  requests[1].id = 77;
  ++requests[1].rkey;
  pair_.client.qp.post_recv({.sges = pair_.client.memory.sge(0, 8)});
  pair_.client.qp.post_send(requests);
  while (pair_.client.cq.wait(kMillisecond)) continue;
  const sim::Outcome outcome = sim::report_from_json(profiler_.json()).outcome;
  EXPECT_THAT(outcome.failure.value().message, HasSubstr("send 77 "));
  EXPECT_EQ(outcome.diagnostics.at(0).name, "refused_request");
  const Result& result = outcome.results.at(0);
  EXPECT_EQ(result.completed, 1U);
  EXPECT_EQ(result.failed, 2U);
  EXPECT_EQ(result.errors.at("REM_ACCESS_ERR"), 1U);
  EXPECT_FALSE(result.latency_ns);
}

TEST_F(Profiled, ALatePollAndAnInterruptAreStages) {
  pair_.client.cq.arm();
  Time notified = 0;
  pair_.client.cq.on_event([&] { notified = pair_.client.process.time(); });
  pair_.client.qp.post_send(pair_.request(WrOpcode::rdma_write));
  run_for(100 * kMicrosecond);
  ASSERT_TRUE(pair_.client.cq.poll());
  const Result result = results_of(profiler_).at(0);
  EXPECT_GT(stage_ns(result, "interrupt"), 0);
  EXPECT_NEAR(stage_ns(result, "poll"), to_ns(pair_.client.process.time() - notified), 1e-6);
}

TEST_F(Profiled, ARestartLeavesOutWhatIsStillInFlight) {
  pair_.client.qp.post_send(pair_.request(WrOpcode::rdma_write, 4096));
  profiler_.restart();
  pair_.perform(pair_.request(WrOpcode::rdma_write, 8));
  EXPECT_EQ(results_of(profiler_).at(0).completed, 0U);
  ASSERT_TRUE(pair_.client.cq.wait(kSecond));
  const Result result = results_of(profiler_).at(0);
  EXPECT_EQ(result.iterations, 1U);
  EXPECT_EQ(result.completed, 1U);
  EXPECT_EQ(result.bytes, 8U);
}

TEST_F(Profiled, AFlowOutlivesItsProcessAndItsQpsHandleIsUsedAgain) {
  std::optional<Connected> pair(std::in_place, cluster_);
  pair->client.qp.post_send(pair->request(WrOpcode::rdma_write));
  const std::uint32_t handle = pair->client.qp.handle();
  pair.emplace(cluster_);
  ASSERT_EQ(pair->client.qp.handle(), handle);
  const Time latency = pair->perform(pair->request(WrOpcode::rdma_write));
  pair.reset();
  const std::vector<Result> results = results_of(profiler_);
  EXPECT_EQ(results.at(0).unfinished, 1U);
  EXPECT_NEAR(results.at(1).latency_ns.value().mean, to_ns(latency), 1e-6);
  EXPECT_GT(stage_ns(results.at(1), "wire"), 0);
}

TEST_F(Profiled, ADatagramBelongsToTheNodeThatItIsAddressedTo) {
  Connected datagrams(cluster_, {.type = abi::QpType::ud});
  QpAddress nobody = datagrams.server.qp.address();
  nobody.mac.back() = 99;
  for (const QpAddress& peer : {datagrams.server.qp.address(), nobody}) {
    const abi::UdOperands route = datagrams.client.qp.route_to(peer);
    datagrams.perform({.sges = datagrams.client.memory.sge(0, 8), .to = &route});
  }
  EXPECT_THAT(profiler_.stages(), testing::ElementsAre(testing::Key("mine.0.1.send"),
                                                       testing::Key("mine.0.none.send")));
}

TEST_F(Profiled, WithoutRequestsTheReportsAreEmpty) {
  EXPECT_THAT(results_of(profiler_), testing::IsEmpty());
  EXPECT_THAT(profiler_.text(), HasSubstr("Preset none, slice tlm, seed 1"));
  EXPECT_THAT(profiler_.html(), HasSubstr("</html>"));
}

TEST(ProfilerLabels, NameTheSliceTheSeedAndAPrediction) {
  const PresetSettings preset("connectx5");
  Reports reports;
  Cluster cluster(reports, {.settings = preset.cluster(),
                            .seed = 7,
                            .slice = cosim::slice_factory(cosim::SliceMode::lockstep)});
  const sim::Report report = sim::report_from_json(Profiler(cluster, "mine", preset).json());
  EXPECT_EQ(report.preset, "connectx5");
  EXPECT_EQ(report.slice, "lockstep");
  EXPECT_EQ(report.seed, 7U);
  // The preset was fitted to other workloads.
  EXPECT_TRUE(report.prediction);
}

TEST(ProfilerIsRefused, BesideAnotherOrAfterAPost) {
  Reports reports;
  Cluster cluster(reports);
  const auto make = [&cluster] { Profiler(cluster, "second"); };
  std::optional<Profiler> first(std::in_place, cluster, "first");
  EXPECT_THAT(make, testing::ThrowsMessage<std::logic_error>(HasSubstr("already has")));
  Connected pair(cluster);
  pair.client.qp.post_send(pair.request(WrOpcode::rdma_write));
  first.reset();
  EXPECT_TRUE(pair.client.cq.wait(kSecond));
  EXPECT_THAT(make, testing::ThrowsMessage<std::logic_error>(HasSubstr("before the first")));
}

}  // namespace
}  // namespace pvrdma::verbs
