// How the model's time relates to the kernel's must change no result.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sysc/kernel/sc_dynamic_processes.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <systemc>
#include <utility>

#include "model/core/alarm.h"
#include "sim/report/json.h"
#include "sim/study/children.h"
#include "sim/study/request.h"
#include "tb/cli/scratch.h"
#include "tb/system/outcomes.h"

namespace pvrdma::sim {
namespace {

/// Timeouts, pauses, interrupts, the RTL's clock and idle gaps.
Config busy_scenario() {
  return {.workload = Scenario{.nodes = 3,
                               .flows = {{.name = "bulk",
                                          .sizes = {{16384, 16384}},
                                          .count = 40,
                                          .warmup = 5,
                                          .depth = 8,
                                          .qp_timeout = 6},
                                         {.name = "calls",
                                          .src = 2,
                                          .verb = Verb::send,
                                          .count = 60,
                                          .rate = 100'000,
                                          .events = true,
                                          .qp_timeout = 6}}},
          .settings = {{"switch.hops", "1"}, {"switch.buffer", "8KiB"}, {"link.loss", "0.02"}},
          .slice = SliceMode::lockstep};
}

/// What `run` returns in a child, which must not fail.
std::string in_child(const std::function<std::string()>& run) {
  std::string text;
  run_in_children(
      1, {}, [&run](std::size_t) { return run(); },
      [&text](std::size_t, const ChildResult& child) {
        EXPECT_EQ(child.status, ChildResult::Status::done) << child.text;
        text = child.text;
      });
  return text;
}

std::string json_of(const Config& config, const Hooks& hooks = {}) {
  Outcome outcome = simulate(config, hooks);
  if (outcome.failure) throw std::runtime_error(outcome.failure->message);
  return to_text(std::move(outcome));
}

/// Returns the JSON.
std::string expect_running_ahead_to_change_nothing(const Config& config) {
  const auto run = [&config](bool run_ahead) {
    return in_child([&config, run_ahead] {
      bool was_ahead = false;
      const auto compare_clocks = [&was_ahead](const auto&...) {
        was_ahead |= now() != sc_core::sc_time_stamp().value();
      };
      std::string json = json_of(config, {.request = compare_clocks, .run_ahead = run_ahead});
      if (was_ahead != run_ahead) throw std::runtime_error("the switch has no effect");
      return json;
    });
  };
  std::string ahead = run(true);
  EXPECT_EQ(ahead, run(false));
  return ahead;
}

TEST(TimeBase, AScenarioGivesTheSameJsonWithAndWithoutRunningAhead) {
  expect_running_ahead_to_change_nothing(busy_scenario());
}

TEST(LongTimeBase, EveryExampleRunsToItsEndInBothWays) {
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(PVRDMA_SOURCE_DIR "/sim/examples")) {
    if (file.path().extension() != ".toml") continue;
    SCOPED_TRACE(file.path());
    const Outcome outcome = report_from_json(expect_running_ahead_to_change_nothing(
                                                 prepare({.workload = file.path()}).config))
                                .outcome;
    EXPECT_FALSE(outcome.failure);
    for (const Result& result : outcome.results) {
      EXPECT_GT(result.completed, 0);
      EXPECT_EQ(result.completed, result.iterations);
    }
    ++examples;
  }
  EXPECT_GE(examples, 8);
}

TEST(TimeBase, AForeignProcessSeesTheModelAtItsOwnTimeAndChangesNothing) {
  const std::string watched = in_child([] {
    int late = 0;
    sc_core::sc_spawn([&late] {
      while (true) {
        sc_core::wait(777, sc_core::SC_NS);
        late += now() != sc_core::sc_time_stamp().value() ? 1 : 0;
      }
    });
    const std::string json = json_of(busy_scenario());
    return late == 0 ? json : "the model was ahead of it";
  });
  EXPECT_EQ(watched, in_child([] { return json_of(busy_scenario()); }));
}

TEST(TimeBase, ResultsAndWavesAreTheSameAtAFineResolution) {
  const Scratch scratch;
  const auto run_at = [](int femtoseconds) {
    return in_child([femtoseconds] {
      sc_core::sc_set_time_resolution(femtoseconds, sc_core::SC_FS);
      Config config = busy_scenario();
      config.waves = {.path = "waves.vcd"};
      std::stringstream text;
      text << json_of(config);
      text << std::ifstream("waves.vcd").rdbuf();
      return text.str();
    });
  };
  const std::string usual = run_at(1000);
  EXPECT_THAT(usual, testing::HasSubstr("$scope module rtl "));
  EXPECT_TRUE(run_at(1) == usual);
}

TEST(TimeBase, ARunThatOutlastsAFineResolutionSaysSo) {
  const std::string failure = in_child([] {
    sc_core::sc_set_time_resolution(1, sc_core::SC_FS);
    return failure_of(simulate({Scenario{.flows = {{.name = "late", .start = 20'000 * kSecond}}}}));
  });
  EXPECT_EQ(failure,
            "end_of_time: the run needs more than the 18446.7 s that simulated time holds at "
            "SystemC's time resolution of 1 fs");
}

}  // namespace
}  // namespace pvrdma::sim
