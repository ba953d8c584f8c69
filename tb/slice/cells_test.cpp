// What the sign-off says of the RTL as hardware, and the checks that run inside its simulations.

#include <gmock/gmock.h>

#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

double longest_path_ns(const std::string& folder) {
  const Finished run = shell(R"("$SOURCE/rtl/verify/map_to_cells" 500000000 )" + folder);
  EXPECT_THAT(run, Succeeds());
  EXPECT_THAT(run.out, testing::ContainsRegex("[1-9][0-9]* LUTs, [1-9][0-9]* flip-flops.* MHz\\); "
                                              "slice.clock is 500 MHz \\(2.00 ns\\)"));
  const std::string label = "longest path ";
  return std::stod(run.out.substr(run.out.find(label) + label.size()));
}

/// Copies the project's RTL to `broken`, and applies a sed script to it.
void break_rtl(const std::string& script) {
  ASSERT_THAT(shell(R"(rm -rf broken && mkdir broken && cp "$SOURCE"/rtl/*.sv broken && sed -i ")" +
                    script + "\" broken/*.sv"),
              Succeeds());
}

TEST(SlowCells, TheLongestPathIsAtMostFiveNanoseconds) { EXPECT_LE(longest_path_ns(""), 5); }

// Without the delays of its carry chains, it would seem to take 6.2 ns.
TEST(SlowCells, TheTwoCycleCqUnitTakesOverEight) {
  EXPECT_GT(longest_path_ns(R"("$SOURCE/tb/slice/released")"), 8);
}

TEST(SlowFourStates, BothSlicesPass) {
  for (const std::string folder : {"rtl", "tb/slice/released"}) {
    const Finished run = shell(R"("$SOURCE/rtl/verify/four_states" "$SOURCE"/)" + folder);
    EXPECT_THAT(run, Succeeds());
    EXPECT_THAT(run.out, testing::HasSubstr("no X"));
  }
}

TEST(SlowFourStates, ThePortCheckerNamesTheBrokenRule) {
  const Scratch scratch;
  const auto verdict_on = [](const std::string& script) {
    break_rtl(script);
    const Finished run = shell(R"("$SOURCE/rtl/verify/four_states" broken)");
    EXPECT_EQ(run.code, 1) << script;
    return run.out;
  };
  using testing::HasSubstr;
  EXPECT_THAT(verdict_on("/blocked_q <= 1'b0/d"), HasSubstr("is unknown"));
  EXPECT_THAT(verdict_on("s/fetch_q.known ? fetched_q : '0/fetched_q/"), HasSubstr("is unknown"));
  EXPECT_THAT(verdict_on("s/committing && gives_work) begin/committing) begin/"),
              HasSubstr("work_stream: a field changed while stalled"));
  EXPECT_THAT(verdict_on("s/ || !work_free;/;/"), HasSubstr("work_stream: valid fell"));
  EXPECT_THAT(verdict_on("s/places && !entry_q.no_index/1'b1/"), HasSubstr("an index without"));
  EXPECT_THAT(verdict_on("s/<= !drops && /<= /"), HasSubstr("a dropped CQE has a slot or a phase"));
}

TEST(SlowAssertions, AreOnInAWorkloadWithoutLockstep) {
  const Scratch scratch;
  const std::string run =
      R"(XDG_CACHE_HOME=$PWD "$SIM" run send_bw -s 64 -n 200 -Q 1 --slice rtl --rtl broken)";
  break_rtl("s/= forwards ? entry_d : /= /");
  EXPECT_THAT(shell(run + " --set slice.clock=1MHz"), Exits(1, "cq_read_is_current"));
  break_rtl("s/^    controls && !arms,/1'b1,/");
  EXPECT_THAT(shell(run), Exits(1, "done without a set-up"));
}

}  // namespace
}  // namespace pvrdma::sim
