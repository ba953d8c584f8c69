// The waves of whole simulations, from the command line.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <utility>

#include "tb/cli/json_output.h"
#include "tb/waves/wave_dump.h"

namespace pvrdma::waves {
namespace {

using sim::load;
using testing::Contains;

/// The value that a view's filter gives this name.
std::uint64_t value_named(const std::string& signal, const std::string& label) {
  std::istringstream lines(load("w.filters/" + signal + ".txt"));
  std::uint64_t value = 0;
  for (std::string name; lines >> value >> name;) {
    if (name == label) return value;
  }
  ADD_FAILURE() << signal << " has no value " << label;
  return 0;
}

TEST(RunWaves, ARequestIsWhereTheBreakdownSaysItIs) {
  const sim::Scratch scratch;
  const sim::Json report = sim::json_of("run read_lat -n 1 -s 64 --slice rtl --vcd w.vcd");
  std::map<std::string, std::pair<Time, Time>> stages;
  for (const sim::Json& step : report.at("results").at(0).at("waterfall")) {
    const auto time = [&step](const char* key) {
      return std::llround(step.at(key).get<double>() * 1000);
    };
    stages[step.at("stage")] = {time("start_ns"), time("end_ns")};
  }
  const WaveDump dump(load("w.vcd"));
  const auto times = [&dump](const std::string& signal, const std::string& label) {
    return dump.times_of("node.0." + signal, value_named(signal, label));
  };

  // The RTL raises work_valid_o one cycle before the edge at which the scheduler takes it.
  EXPECT_THAT(dump.times_of("node.0.slice.rtl.work_valid_o", 0),
              Contains(stages.at("doorbell").second));
  EXPECT_THAT(dump.times_of("node.0.slice.rtl.work_valid_o", 1),
              Contains(stages.at("doorbell").second - 2 * kNanosecond));
  EXPECT_THAT(times("dma.read", "send_wqe"), Contains(stages.at("wqe_fetch").first));
  EXPECT_THAT(times("dma.read", "none"), Contains(stages.at("wqe_fetch").second));
  // A CQE can be seen once the index that follows it has landed.
  EXPECT_THAT(times("host.landed", "cq_index"), Contains(stages.at("cqe_write").second));
  EXPECT_THAT(times("host.landed", "cqe"),
              Contains(testing::AllOf(testing::Gt(stages.at("cqe_write").first),
                                      testing::Lt(stages.at("cqe_write").second))));
}

TEST(RunWaves, TheTracedCqIsTheSameInTheRtlAndTheTlmUnit) {
  const sim::Scratch scratch;
  ASSERT_THAT(sim::sim("run send_lat -e -n 40 --slice lockstep --set trace.cq=2 --vcd w.vcd"),
              sim::Succeeds());
  const WaveDump dump(load("w.vcd"));
  for (const std::string field : {"arm", "producer"}) {
    EXPECT_GT(dump.changes.at("node.1.slice.cq." + field).size(), 40U);
    EXPECT_EQ(dump.changes.at("node.1.slice.cq." + field),
              dump.changes.at("node.1.slice.rtl.cq.traced." + field));
  }
}

TEST(RunWaves, WhatTheModelExpectsChangesWithTheOutputsOfCorrectRtl) {
  const sim::Scratch scratch;
  ASSERT_THAT(sim::sim("run send_lat -e -n 10 --slice lockstep --vcd w.vcd"), sim::Succeeds());
  const WaveDump dump(load("w.vcd"));
  for (const std::string port : {"work_valid", "cqe_valid", "index_valid", "notify_valid"}) {
    EXPECT_GT(dump.changes.at("node.1.slice.expected." + port).size(), 10U);
    EXPECT_EQ(dump.changes.at("node.1.slice.expected." + port),
              dump.changes.at("node.1.slice.rtl." + port + "_o"));
  }
}

/// Checks the signals and filters of a view, and returns how many signals it has.
int check_view(const std::string& text, const WaveDump& dump, const std::string& root) {
  int signals = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::string word = line.substr(line.rfind(' ') + 1);
    if (line.starts_with('^')) {
      const std::string name = std::filesystem::path(word).filename();
      EXPECT_THAT(load(root + word), testing::Not(testing::IsEmpty()));
      EXPECT_EQ(load(root + word), load("w.filters/" + name))
          << "waves/filters/" << name << " is out of date";
    } else if (line.find_first_of("[*@-") != 0) {
      const std::string name = word.substr(0, word.find('['));
      const auto found = dump.widths.find(name);
      const unsigned width = found == dump.widths.end() ? 0 : found->second;
      EXPECT_EQ(word, width == 1 ? name : name + '[' + std::to_string(width - 1) + ":0]");
      ++signals;
    }
  }
  return signals;
}

TEST(RunWaves, EverySignalOfAViewExists) {
  const sim::Scratch scratch;
  ASSERT_THAT(sim::sim("run send_lat -n 1 --set switch.hops=1 --slice lockstep --vcd w.vcd"),
              sim::Succeeds());
  const WaveDump dump(load("w.vcd"));
  int shipped = 0;
  for (const auto& view : std::filesystem::directory_iterator(PVRDMA_SOURCE_DIR "/waves/views")) {
    shipped += check_view(load(view.path()), dump, PVRDMA_SOURCE_DIR);
  }
  EXPECT_GT(shipped, 60);
  EXPECT_EQ(check_view(load("w.gtkw"), dump, ""), shipped);

  ASSERT_THAT(sim::sim("run send_lat -n 1 --slice tlm --vcd w.vcd"), sim::Succeeds());
  EXPECT_THAT(check_view(load("w.gtkw"), WaveDump(load("w.vcd")), ""),
              testing::AllOf(testing::Gt(30), testing::Lt(shipped)));
}

TEST(RunWaves, TheViewShowsTheRateAndTheQueueOfTheIncastExample) {
  const sim::Scratch scratch;
  ASSERT_THAT(sim::sim("run incast-dcqcn --set flow.writer.duration=100us --set "
                       "flow.writer.size=64KiB --vcd w.vcd "
                       "--vcd-scope pace_mbps --vcd-scope queue_bytes"),
              sim::Succeeds());
  const WaveDump dump(load("w.vcd"));
  for (const std::string name : {"node.1.qp.pace_mbps", "switch.port.0.switch.queue_bytes"}) {
    EXPECT_GT(dump.changes.at(name).size(), 2U) << name;
    EXPECT_THAT(load("w.gtkw"), testing::HasSubstr(name));
  }
}

TEST(RunWaves, RecordingChangesNoResult) {
  const sim::Scratch scratch;
  const std::string run = "run send_bw -s 64 -n 200 -e --slice lockstep";
  EXPECT_EQ(sim::json_of(run + " --vcd w.vcd"), sim::json_of(run));
}

TEST(RunWaves, ADescriptorIsAppendedToAndGetsNoView) {
  const sim::Scratch scratch;
  sim::save("log", "earlier\n");
  EXPECT_THAT(sim::sim("run write_lat -n 1 --vcd /dev/fd/3 3>>log"), sim::Succeeds());
  EXPECT_EQ(load("log").substr(0, 16), "earlier\n$version");
}

TEST(RunWaves, CtrlCLeavesACompleteFile) {
  const sim::Scratch scratch;
  // The converter's scratch file shows that the recording has begun.
  sim::Process run(R"(TMPDIR=$PWD exec "$SIM" run write_lat -D 10s --slice rtl --vcd w.fst)");
  ASSERT_TRUE(
      sim::eventually([] { return sim::shell("find . -type f -size +0 | grep .").code == 0; }));
  EXPECT_NE(run.stop(SIGINT).code, 0);
  EXPECT_GT(WaveDump(sim::shell("fst2vcd w.fst | head -n 20000").out)
                .times_of("node.0.slice.rtl.clk_i", 1)
                .size(),
            5U);
  EXPECT_THAT(sim::files_in("."), testing::ElementsAre("w.filters", "w.fst", "w.gtkw"));
}

}  // namespace
}  // namespace pvrdma::waves
