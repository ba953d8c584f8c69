#include <gmock/gmock.h>

#include <sstream>
#include <string>

#include "tb/cli/program.h"
#include "tb/waves/wave_dump.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Copies the project's RTL to a folder with an awkward name, and applies a sed script to it.
std::string edited_rtl(const std::string& script) {
  const std::string folder = "'my $rtl'";
  EXPECT_THAT(shell("rm -rf " + folder + " && mkdir " + folder + R"( && cp "$SOURCE"/rtl/*.sv )" +
                    folder + " && sed -i \"" + script + "\" " + folder + "/*.sv"),
              Succeeds());
  return folder;
}

TEST(Verify, PassesAndWritesJunit) {
  const Scratch scratch;
  const Finished run = sim("verify --seeds 4 --junit results.xml");
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.out, AllOf(HasSubstr("pass  static.lint"), HasSubstr("pass  random.small"),
                             HasSubstr("pass  random.large")));
  EXPECT_THAT(load("results.xml"), HasSubstr(R"(tests="4" failures="0")"));
  EXPECT_THAT(files_in("."), testing::ElementsAre("results.xml"));
}

TEST(Verify, AFailureGivesBothValuesTheWavesAndACommandThatRepeatsIt) {
  const Scratch scratch;
  const Finished run = shell(R"("$SIM-wrong" verify --seed 5 --seeds 3 --junit results.xml)");
  EXPECT_THAT(run, Exits(1, "1 of 3 checks failed"));
  EXPECT_THAT(run.out, AllOf(ContainsRegex("seed 5, cycle [0-9]+, stream index"),
                             ContainsRegex("expected: \\{cq=. producer=1\\}"),
                             ContainsRegex("actual: +\\{cq=. producer=0\\}")));
  EXPECT_THAT(load("verify-seed-5.vcd"), HasSubstr("index_producer_o"));
  const std::string cq = run.out.substr(run.out.find("{cq=") + 4, 1);
  EXPECT_THAT(load("verify-seed-5.gtkw"),
              AllOf(HasSubstr("-Failure: CQ " + cq), HasSubstr("expected.index_producer")));
  const waves::WaveDump dump(load("verify-seed-5.vcd"));
  for (const std::string signal : {"cq.producer", "expected.index_producer"}) {
    EXPECT_EQ(dump.changes.at("node.0.slice." + signal).back().second, 1) << signal;
  }
  EXPECT_THAT(shell("python3 -c \"import xml.etree.ElementTree as x; "
                    "print(x.parse('results.xml').find('.//failure').text)\"")
                  .out,
              AllOf(HasSubstr("producer=0}\nsteps:"), HasSubstr("\nrepeat:")));

  const std::size_t command = run.out.find("repeat:") + 7;
  const Finished again = shell(run.out.substr(command, run.out.find('\n', command) - command));
  EXPECT_EQ(again.out.substr(again.out.find("FAIL")), run.out.substr(run.out.find("FAIL")));
}

TEST(Verify, ADeeperPipelinePassesUnlessAnotherLatencyIsStated) {
  const Scratch scratch;
  EXPECT_THAT(shell(R"("$SIM-deeper" verify --seeds 8)"), Succeeds());
  EXPECT_THAT(shell(R"("$SIM-deeper" verify --seeds 8 --set slice.latency_cycles=3)"), Succeeds());
  EXPECT_THAT(shell(R"("$SIM-deeper" verify --seeds 2 --set slice.tolerance_cycles=1)"),
              Succeeds());
  for (const char* command : {R"("$SIM-deeper" verify --seeds 1 --set slice.latency_cycles=2)",
                              R"("$SIM" verify --seeds 1 --set slice.latency_cycles=3)"}) {
    const Finished run = shell(command);
    EXPECT_EQ(run.code, 1);
    EXPECT_THAT(run.out, HasSubstr("slice.latency_cycles is"));
  }
}

TEST(Verify, TheShippedRtlKeepsToTheDefaultLatencyWhenItIsStated) {
  const Scratch scratch;
  const std::string stated = " --set slice.latency_cycles=2";
  EXPECT_THAT(sim("verify --seeds 2" + stated), Succeeds());
  EXPECT_THAT(sim("run send_bw -s 64 -n 300 -e --slice lockstep" + stated), Succeeds());
  EXPECT_EQ(sim("verify --seeds 2 --set slice.cq_extra_cycles=0" + stated).code, 1);
}

TEST(Verify, TooFewSeedsMissTheCoverageGoalsAndSayWhere) {
  const Finished run = sim("verify --seeds 1 --coverage");
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("FAIL  coverage.points"), HasSubstr("not covered: ")));
}

TEST(Verify, BadInputTouchesNothing) {
  const Scratch scratch;
  EXPECT_THAT(sim("verify --seeds 0 --junit a.xml"), Exits(2, "--seeds"));
  EXPECT_THAT(sim("verify --junit no/such/a.xml"), Exits(2, "no/such/a.xml"));
  EXPECT_THAT(shell(R"(PATH=/nowhere "$SIM" verify --formal --junit a.xml)"), Exits(2, "yosys"));
  EXPECT_THAT(files_in("."), testing::IsEmpty());
}

TEST(Verify, EverythingThatThePlanNamesExists) {
  const std::string page = load(PVRDMA_SOURCE_DIR "/docs/verification.md");
  const std::string code =
      shell(
          R"(cd "$SOURCE" && cat tb/slice/*.cpp rtl/*.sv rtl/formal/*.svh rtl/verify/cover_points.cpp)")
          .out;
  std::istringstream plan(page.substr(page.find("| Requirement |")));
  int names = 0;
  for (std::string name; std::getline(plan, name, '`') && std::getline(plan, name, '`'); ++names) {
    EXPECT_NE(code.find(name), std::string::npos) << name;
  }
  EXPECT_GT(names, 80);
}

TEST(SlowVerify, TheSignOffPasses) {
  const Finished run = sim("verify --formal --coverage --seeds 1000");
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("pass  coverage.toggles"), HasSubstr("pass  formal.cq_unit")));
}

TEST(SlowVerify, ASampleOfMutantsIsCaught) {
  const Finished run = shell(
      R"sh("$SOURCE/rtl/verify/mutation/mutate.py" --sample 12 --build "$(dirname "$SIM")/..")sh");
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.out, ContainsRegex("caught 1?[0-9] of 1?[0-9] mutants .100.0%"));
}

TEST(SlowVerify, AProofWithoutAssertionsFails) {
  const Scratch scratch;
  const Finished run =
      shell(R"("$SOURCE/rtl/formal/prove" cq_unit )" +
            edited_rtl("/cq_pipeline_properties/d; /^.ifndef SYNTHESIS/,/^.endif/{/assert/d}"));
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.out, HasSubstr("has no assertions"));
}

TEST(SlowVerify, SynthesisRefusesALatchAndATableWithTwoWritePorts) {
  const Scratch scratch;
  const auto synthesise = [](const std::string& script) {
    return shell(R"("$SOURCE/rtl/verify/synthesise" )" + edited_rtl(script)).out;
  };
  EXPECT_THAT(
      synthesise("s/assign idle_o = doorbell_idle/always @* if (rst_ni) idle_o = doorbell_idle/"),
      HasSubstr("has a latch"));
  EXPECT_THAT(synthesise("s/if (writes) cqs.*/& if (blocks) cqs[issue.cq] <= 0;/"),
              HasSubstr("one write port"));
}

struct PlantedBug {
  const char* claim;
  const char* proof;
  const char* edit;
};

class SlowProof : public testing::TestWithParam<PlantedBug> {};

TEST_P(SlowProof, FailsWhenItsClaimIsBroken) {
  const Scratch scratch;
  const Finished run = shell(R"("$SOURCE/rtl/formal/prove" )" + std::string(GetParam().proof) +
                             " " + edited_rtl(GetParam().edit));
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr(GetParam().claim), Not(HasSubstr("proved"))));
}

INSTANTIATE_TEST_SUITE_P(
    Each, SlowProof,
    testing::Values(
        PlantedBug{"no_doorbell_is_lost", "doorbell_unit",
                   "s/ready_empty && work_free;/ready_empty;/; s/committing && gives_work) "
                   "begin/committing \\&\\& gives_work \\&\\& work_free) begin/"},
        PlantedBug{"work_holds", "doorbell_unit",
                   "s/committing && gives_work) begin/committing) begin/"},
        PlantedBug{"doorbell_idle_changes_nothing", "doorbell_unit",
                   "s/idle_o = !loads &&/idle_o =/"},
        PlantedBug{"cqes_fill_the_ring_in_order", "cq_unit", "s/entry_q.producer & ~size/0/"},
        PlantedBug{"cqe_precedes_its_index", "cq_unit", "s/, stalled.0., 1'b0/, 2'b0/"},
        PlantedBug{"one_notification_per_arm", "cq_unit", "s/^    notifies,/notifies || places,/"},
        PlantedBug{"no_wake_up_is_lost", "cq_unit", "s/rereads = arms && owes/rereads = 0/"},
        PlantedBug{"waiting_request_moves_up", "doorbell_unit", "s/next_q <= next_d/next_q <= 0/"}),
    [](const auto& each) { return each.param.claim; });

}  // namespace
}  // namespace pvrdma::sim
