// The slice inside whole simulations, from the command line.

#include <gmock/gmock.h>

#include <cstdint>
#include <string>

#include "tb/cli/json_output.h"
#include "tb/waves/wave_dump.h"

namespace pvrdma::sim {
namespace {

Json result_of(const std::string& arguments) {
  return json_of("run " + arguments).at("results").at(0);
}

double headline(const Json& result) {
  const Json& bandwidth = result.at("bandwidth_gbps");
  return bandwidth.is_null() ? result.at("latency_ns").at("mean") : bandwidth;
}

class SliceModes : public testing::TestWithParam<const char*> {};

TEST_P(SliceModes, AgreeWithinOnePercentAndLockstepFindsNothing) {
  for (const char* clock : {"500MHz", "2MHz"}) {
    const std::string run = std::string(GetParam()) + " --set slice.clock=" + clock + " --slice ";
    const Json tlm = result_of(run + "tlm");
    const Json rtl = result_of(run + "rtl");
    EXPECT_NEAR(headline(rtl) / headline(tlm), 1, 0.01) << clock;
    EXPECT_EQ(tlm.at("counters").at("slice.rtl_cycles"), 0);
    EXPECT_GT(rtl.at("counters").at("slice.rtl_cycles"), 100);
    EXPECT_EQ(result_of(run + "lockstep"), rtl);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Each, SliceModes,
    testing::Values("send_lat -n 50", "write_lat -n 50", "read_lat -n 50", "atomic_lat -n 50",
                    "send_lat -c UD -n 50", "send_lat -e -n 50", "read_lat -e -n 50",
                    "send_bw -s 64 -n 500", "write_bw -s 4096 -n 500 -b", "read_bw -s 64 -n 500",
                    "send_bw -s 1024 -n 500 -Q 1 --set node.1.pcie.lanes=1", "atomic_bw -n 500",
                    "send_bw -s 64 -q 64 -n 10 -Q 1 -e",
                    "send_bw -s 64 -n 500 -Q 1 -e --set slice.moderation_count=8 --set "
                    "slice.moderation_time=9us"));

TEST(SliceInTheLoop, ASlowClockAllowsOneRequestACycle) {
  const Json result = result_of("write_bw -s 64 -n 2000 -Q 1 --slice rtl --set slice.clock=1MHz");
  EXPECT_THAT(result.at("rate_mpps").get<double>(),
              testing::AllOf(testing::Gt(0.9), testing::Le(1.001)));
  EXPECT_THAT(result.at("resources").at(0).at("name").get<std::string>(),
              testing::StartsWith("slice."));
}

TEST(SliceInTheLoop, ANarrowLinkStallsTheCqOutputs) {
  for (const std::string mode : {"tlm", "lockstep"}) {
    const std::string run = "send_bw -s 1024 -n 20000 -Q 1 --slice " + mode;
    EXPECT_EQ(result_of(run).at("counters").at("cq.output_stalls"), 0) << mode;
    const std::string narrow = run + " --set node.1.pcie.lanes=1";
    const Json stalled = result_of(narrow);
    EXPECT_GT(stalled.at("counters").at("cq.output_stalls"), 100) << mode;
    // The link is the limit either way, unless the receiver is left to run out of receives.
    EXPECT_NEAR(headline(stalled) / headline(result_of(narrow + " --set qp.cqe_slots=65536")), 1,
                0.02)
        << mode;
  }
}

TEST(SliceInTheLoop, SkippingIdleCyclesChangesNothingButTheirCount) {
  const std::string run =
      "send_lat -e -n 10 --slice rtl --set slice.moderation_time=1us --set slice.skip_idle=";
  Json skipped = result_of(run + "on");
  Json clocked = result_of(run + "off");
  const double cycles = clocked.at("counters").at("slice.rtl_cycles");
  EXPECT_NEAR(cycles, clocked.at("duration_ns").get<double>(), cycles * 0.1);
  EXPECT_LT(skipped.at("counters").at("slice.rtl_cycles"), cycles / 50);
  for (Json* result : {&skipped, &clocked}) result->at("counters").erase("slice.rtl_cycles");
  EXPECT_EQ(skipped, clocked);
}

TEST(SliceInTheLoop, WaitArmPollTakesOneInterruptForEachCompletion) {
  for (const std::string mode : {"tlm", "lockstep"}) {
    const Json counters = result_of("read_lat -e -n 100 --slice " + mode).at("counters");
    for (const char* counter :
         {"cq.entries", "notification_ring.entries", "msix.messages", "host.cq_events"}) {
      EXPECT_EQ(counters.at(counter), 100) << mode << ' ' << counter;
    }
  }
}

TEST(SliceInTheLoop, ModerationDelaysALoneCompletionByItsTime) {
  const std::string run = "read_lat -e -n 5 --slice rtl";
  EXPECT_NEAR(
      headline(result_of(run + " --set slice.moderation_time=50ms")) - headline(result_of(run)),
      50e6, 10);
}

TEST(SliceInTheLoop, AWrongSliceFailsLockstepAndLeavesItsWaves) {
  const Scratch scratch;
  const Finished run = shell(
      R"("$SIM-wrong" run send_lat --slice lockstep --json r.json --vcd w.vcd --vcd-last 1us)");
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.err, testing::ContainsRegex(
                           R"(at [0-9.]+ ns: node.. slice, cycle [0-9]+: stream index: )"
                           R"(expected \{cq=. producer=1\}, RTL gave \{cq=. producer=0\})"));
  const Json report = json_file("r.json");
  EXPECT_EQ(report.at("failure").at("kind"), "mismatch");
  const auto at =
      static_cast<std::uint64_t>(report.at("failure").at("time_ns").get<double>() * 1000);
  EXPECT_THAT(load("w.vcd"), testing::HasSubstr("\n#" + std::to_string(at) + "\n"));
}

TEST(SliceInTheLoop, TheViewOpensOnTheFailingNodeAndCqWithTheModelBesideTheRtl) {
  const Scratch scratch;
  // The first completion is of node 1's receive, in the CQ after that of its sends.
  const std::string run = R"("$SIM-wrong" run send_lat --slice lockstep --vcd w.vcd --json r.json)";
  ASSERT_THAT(shell(run), Exits(1, "node.1 slice"));
  const std::string view = load("w.gtkw");
  EXPECT_THAT(view, testing::ContainsRegex("^[^+]*-Failure: steps \\(node 1\\)"));
  EXPECT_THAT(view, testing::HasSubstr("-Failure: CQ 2 (node 1)"));
  EXPECT_THAT(view, testing::ContainsRegex("node.1.slice.rtl.index_producer_o[^+]*\\+[^ ]* "
                                           "node.1.slice.expected.index_producer"));
  EXPECT_THAT(view, testing::HasSubstr("-Interrupts: the CQ unit (node 1)"));

  const waves::WaveDump dump(load("w.vcd"));
  const auto last = [&dump](const char* name) {
    return dump.changes.at(std::string("node.1.slice.") + name).back();
  };
  EXPECT_THAT(dump.times_of("node.1.slice.rtl.index_valid_o", 1),
              testing::ElementsAre(last("expected.index_valid").first));
  EXPECT_EQ(last("expected.index_producer").second, 1);
  EXPECT_EQ(last("rtl.index_producer_o").second, 0);
  EXPECT_EQ(last("cq.producer").second, 1);

  ASSERT_EQ(shell(run + " --set trace.cq=1").code, 1);
  EXPECT_THAT(load("w.gtkw"), testing::HasSubstr("-Failure: CQ 1 (node 1)"));
}

TEST(SliceInTheLoop, AWrongSliceBreaksTheWorkloadWithoutLockstepToo) {
  EXPECT_EQ(shell(R"("$SIM-wrong" run read_lat --slice rtl)").code, 1);
  EXPECT_THAT(shell(R"("$SIM-wrong" run read_lat -n 10 --slice tlm)"), Succeeds());
}

TEST(SliceInTheLoop, ADeeperPipelinePassesUnlessAnotherLatencyIsStated) {
  const std::string run = R"("$SIM-deeper" run send_bw -s 64 -n 300 -e -Q 1 --slice lockstep)";
  EXPECT_THAT(shell(run), Succeeds());
  EXPECT_THAT(shell(run + " --set slice.latency_cycles=2"), Exits(1, "slice.latency_cycles is 2"));
  EXPECT_THAT(shell(run + " --set slice.latency_cycles=3"), Succeeds());
}

TEST(SliceInTheLoop, LimitsBeyondTheCompiledSizesAreRefused) {
  const Scratch scratch;
  const std::string run = "run write_lat -n 5 --set device.max_cq=65536 ";
  EXPECT_THAT(sim(run + "--slice rtl --vcd w.vcd --json r.json"),
              Exits(2, "device.max_cq is 65536 but the RTL is compiled for 8192"));
  EXPECT_THAT(files_in("."), testing::IsEmpty());
  EXPECT_THAT(sim(run), Succeeds());
}

}  // namespace
}  // namespace pvrdma::sim
