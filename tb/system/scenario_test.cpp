#include <gmock/gmock.h>

#include <filesystem>
#include <set>
#include <string>

#include "sim/study/scenario_file.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

const std::filesystem::path kExamples = PVRDMA_SOURCE_DIR "/sim/examples";

Config example(const std::string& name, const Settings& changes = {}) {
  const ScenarioFile file = read_scenario(kExamples / (name + ".toml"), {}, changes);
  Config config{file.scenario, file.settings};
  for (const Setting& change : changes) {
    if (!is_workload_key(change.key)) config.settings.push_back(change);
  }
  return config;
}

double queued_ns(const Result& result) {
  double queued = 0;
  for (const StageTime& stage : result.stages) queued += stage.wait_ns;
  return queued;
}

TEST(Examples, IncastIsFairWithPfcAndRetriesWithout) {
  for (const Result& result : results_of(example("incast"))) {
    EXPECT_NEAR(result.bandwidth_gbps.value(), 98.0 / 4, 0.5);
    EXPECT_EQ(result.counters.at("roce.retransmits"), 0);
    EXPECT_THAT(result.pcie, testing::IsEmpty());
  }
  for (const Result& result : results_of(example("incast-lossy", {{"pcie.link_overhead", "5%"}}))) {
    EXPECT_GT(stage_ns(result.tail_stages, "retry"), 0.5e6);
  }
}

TEST(Examples, AnRpcQueuesBehindABulkFlow) {
  const Result beside = results_of(example("rpc-beside-bulk")).at(0);
  const Result alone = results_of(example("rpc-beside-bulk", {{"flow.bulk.start", "5ms"}})).at(0);
  EXPECT_EQ(beside.iterations, alone.iterations);
  // What the bulk flow adds is queueing; a little of it overlaps work that would have been done.
  const double added = mean_ns(beside) - mean_ns(alone);
  EXPECT_NEAR(queued_ns(beside) - queued_ns(alone), added, 0.05 * added);
  // At least half of a 4 KiB frame is left when a message reaches the port.
  EXPECT_GT(added, 0.9 * 4096 * 8 / 100 / 2);
}

TEST(Examples, TheQpCacheCliffIsAtItsSize) {
  const Result fits = results_of(example("qp-cache", {{"qps", "256"}})).at(0);
  const Result spills = results_of(example("qp-cache", {{"qps", "257"}})).at(0);
  EXPECT_EQ(per_operation(fits, "read.context"), 0);
  // Requests that overlap reorder the cache a little, so just past the edge a few still hit.
  EXPECT_GT(per_operation(spills, "read.context"), 1.5);
  const Result thrashes = results_of(example("qp-cache", {{"qps", "272"}})).at(0);
  EXPECT_NEAR(per_operation(thrashes, "read.context"), 2, 0.001);
  EXPECT_GT(mean_ns(thrashes) - mean_ns(fits), 2 * 400);
}

TEST(Examples, TheTranslationCliffIsAtItsSize) {
  // The doorbell and the CQE each wait for an edge of the slice's clock, which would blur the sum.
  const auto with = [](const char* size) {
    return results_of(
               example("translation-cache", {{"working_set", size}, {"slice.clock", "10GHz"}}))
        .at(0);
  };
  const Result fits = with("4096KiB");
  const Result spills = with("4100KiB");
  EXPECT_EQ(per_operation(fits, "read.page_table"), 0);
  EXPECT_EQ(per_operation(spills, "read.page_table"), 2);
  EXPECT_NEAR(mean_ns(spills) - mean_ns(fits), stage_ns(spills.stages, "page_walk"), 2);
}

TEST(Examples, OnlyALoadAboveTheLinkIsSaturated) {
  const Result below = results_of(example("latency-under-load", {{"rate", "93Gbps"}})).at(0);
  EXPECT_FALSE(below.load.value().saturated);
  EXPECT_NEAR(below.load.value().achieved_gbps, 93, 1.5);

  const Result above = results_of(example("latency-under-load", {{"rate", "105Gbps"}})).at(0);
  EXPECT_TRUE(above.load.value().saturated);
  EXPECT_NEAR(above.load.value().offered_gbps.value(), 105, 1.5);
  EXPECT_NEAR(above.load.value().achieved_gbps, 100.0 * 4096 / (4096 + 82 + 16), 0.2);
  EXPECT_GT(stage_ns(above.stages, "backlog"), mean_ns(above) / 2);
}

TEST(OpenLoop, OneArrivalHasNoOfferedRate) {
  const Result result =
      results_of({Scenario{.flows = {{.name = "one", .count = 1, .rate = 1e6}}}}).at(0);
  EXPECT_EQ(result.completed, 1U);
  EXPECT_FALSE(result.load.value().offered_mpps);
  EXPECT_FALSE(result.load.value().offered_gbps);
}

TEST(Examples, ModerationTradesInterruptsForLatency) {
  const Result moderated = results_of(example("interrupt-moderation")).at(0);
  const Result prompt =
      results_of(example("interrupt-moderation", {{"slice.moderation_time", "0us"}})).at(0);
  EXPECT_LT(3 * moderated.counters.at("host.cq_interrupts"),
            prompt.counters.at("host.cq_interrupts"));
  EXPECT_THAT(mean_ns(moderated) - mean_ns(prompt),
              testing::AllOf(testing::Gt(8e3), testing::Lt(20e3)));
}

TEST(Examples, AReplayStartsEachRequestAtItsTime) {
  std::multiset<double> starts;
  Hooks hooks;
  hooks.request = [&](const std::string& /*flow*/, std::uint64_t /*bytes*/, auto steps) {
    starts.insert(steps.front().start_ns / 1000);
  };
  ASSERT_EQ(failure_of(simulate(example("replay"), hooks)), "");
  std::vector<double> offsets;
  for (const double start : starts) offsets.push_back(start - *starts.begin());
  EXPECT_THAT(offsets, testing::ElementsAre(0, 4, 5, 9, 12, 16, 20, 20, 21, 40, 45));
}

TEST(OpenLoop, ASlowLinkUnderPoissonLoadIsAnMD1Queue) {
  constexpr double kServiceNs = (256 + 82 + 16) * 8 / 0.1;
  for (const double load : {0.3, 0.7}) {
    const Flow flow{.name = "queue",
                    .sizes = {{256, 256}},
                    .count = 60000,
                    .warmup = 100,
                    .rate = load / kServiceNs * 1e9};
    const Result result = result_of(flow, {{"link.rate", "100Mbps"}});
    const double expected = load / (2 * (1 - load)) * kServiceNs;
    EXPECT_NEAR(mean_ns(result) - result.latency_ns.value().min, expected, 0.05 * expected);
    EXPECT_NEAR(queued_ns(result), expected, 0.05 * expected);
    EXPECT_NEAR(result.resources.at(0).utilisation, load, 0.01);
  }
}

TEST(OpenLoop, GapsLongerThanTheStallLimitAreNotStalls) {
  const Result result =
      result_of(Flow{.name = "rare", .count = 50, .rate = 0.01}, {{"sim.stall_limit", "1ms"}});
  EXPECT_EQ(result.completed, 50);
  EXPECT_GT(result.duration_ns, 1000e9);
}

TEST(Determinism, TheSeedAloneDecides) {
  Config config = example("rpc-beside-bulk", {{"link.loss", "0.1%"}, {"qp_timeout", "6"}});
  const std::string first = to_text(outcome_of(config));
  EXPECT_EQ(to_text(outcome_of(config)), first);
  config.seed = 2;
  EXPECT_NE(to_text(outcome_of(config)), first);
}

TEST(Determinism, ListenersChangeNothing) {
  const Config config{short_test("send_bw", 5000, 2000), {{"link.loss", "1%"}}};
  const Outcome alone = outcome_of(config);
  Observer listener;
  int reports = 0;
  Hooks hooks;
  hooks.attach = [&](Monitor& monitor) { monitor.subscribe(listener, ~0U); };
  hooks.progress = [&](const Progress& /*progress*/) { return ++reports > 0; };
  hooks.request = [](const std::string& /*flow*/, std::uint64_t /*bytes*/, auto /*steps*/) {};
  EXPECT_EQ(to_text(simulate(config, hooks)), to_text(alone));
  EXPECT_GT(reports, 0);
}

TEST(Determinism, ASizeGivesTheSameAloneAsAfterOthers) {
  TestSpec spec = short_test("read_bw", 512, 300);
  const Result alone = result_of(spec);
  spec.sizes = {70000, 512};
  const Result second = results_of({spec}).at(1);
  EXPECT_EQ(mean_ns(second), mean_ns(alone));
  EXPECT_EQ(second.bandwidth_gbps, alone.bandwidth_gbps);
}

}  // namespace
}  // namespace pvrdma::sim
