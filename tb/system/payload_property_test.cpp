// sim.payload=off changes no time and no count. PVRDMA_SEEDS=N tries the first N seeds.

#include <fmt/format.h>

#include <cstdlib>

#include "model/core/random.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

class DrawnScenario {
 public:
  explicit DrawnScenario(std::uint64_t seed) : random_(seed, "payload") {
    config.seed = seed;
    config.settings = {{"switch.hops", "1"},
                       {"fabric.topology", pick({"star", "leaf_spine"})},
                       {"fabric.leaves", "2"},
                       {"link.framing", pick({"roce", "roce", "infiniband"})},
                       {"cc.algorithm", pick({"none", "dcqcn", "hpcc"})},
                       {"qp.rx_buffer", pick({"16KiB", "256KiB"})},
                       {"qp.datapath_speedup", pick({"0", "1.2"})},
                       {"node.1.pcie.gen", pick({"3", "5"})}};
    for (const char* fault : {"loss", "corruption", "duplication", "reordering"})
      config.settings.push_back({fmt::format("link.{}", fault), pick({"0", "0", "3%"})});
    for (const char* option : {"inline", "wqe_push", "recv_in_cqe", "cqe_valid_bit"})
      config.settings.push_back({fmt::format("option.{}", option), pick({"on", "off"})});
    Scenario scenario{.nodes = 4};
    for (int count = pick({1, 3}); count != 0; --count) scenario.flows.push_back(flow(count));
    if (random_.chance(0.3)) {
      scenario.collectives.push_back(
          {.flow = {.name = "all", .count = 2},
           .op = pick({Collective::Op::allreduce, Collective::Op::alltoall}),
           .ranks = {0, 1, 2, 3},
           .size = 40'000});
    }
    config.workload = scenario;
  }

  Config config;

 private:
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  Flow flow(int number) {
    Flow made{.name = fmt::format("flow{}", number),
              .src = pick({0U, 2U, 3U}),
              .dst = pick({0U, 1U}),
              .verb = pick({Verb::send, Verb::write, Verb::read, Verb::compare_swap}),
              .sizes = {{1, pick({50U, 1000U, 20'000U})}},
              .count = 100,
              .qps = pick({1U, 3U}),
              .depth = pick({1U, 8U}),
              .mtu = 1024,
              .qp_timeout = 8};
    if (made.verb == Verb::compare_swap) made.sizes = {{8, 8}};
    if (made.verb == Verb::send && made.sizes[0].max <= 1024 && random_.chance(0.5))
      made.transport = Transport::ud;
    return made;
  }

  Random random_;
};

/// All but what says that no bytes were verified, and the words in which a bad frame is described.
std::string figures_of(Outcome outcome) {
  for (Result& result : outcome.results) result.verified_bytes = 0;
  outcome.params.clear();
  outcome.warnings.clear();
  outcome.diagnostics.clear();
  const auto merge_bad_frames = [](Counters& counters) {
    const auto bad_icrc = counters.extract("diagnostic.bad_icrc");
    if (bad_icrc) counters["diagnostic.bad_frame"] += bad_icrc.mapped();
  };
  for (auto& [name, counters] : outcome.components) merge_bad_frames(counters);
  for (Result& result : outcome.results) merge_bad_frames(result.counters);
  return to_text(std::move(outcome));
}

TEST(PayloadProperty, WithoutItEveryTimeIsTheSame) {
  const char* asked = std::getenv("PVRDMA_SEEDS");
  for (std::uint64_t seed = 1; seed <= (asked != nullptr ? std::stoull(asked) : 12); ++seed) {
    const Config whole = DrawnScenario(seed).config;
    Config hollow = whole;
    hollow.settings.push_back({"sim.payload", "off"});
    const std::vector<Outcome> outcomes = simulate_all({whole, hollow});
    ASSERT_FALSE(outcomes[0].results.empty()) << failure_of(outcomes[0]);
    ASSERT_TRUE(figures_of(outcomes[0]) == figures_of(outcomes[1])) << "seed " << seed;
    EXPECT_THAT(outcomes[1].warnings, testing::Contains(testing::HasSubstr("no payload bytes")));
    for (const Result& result : outcomes[1].results)
      EXPECT_EQ(result.verified_bytes, result.test == "compare_swap" ? 8 * result.completed : 0);
  }
}

}  // namespace
}  // namespace pvrdma::sim
