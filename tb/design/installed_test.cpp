// The program as a user has it: installed, then moved, with RTL that it was not built from.

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "tb/design/user_design.h"

namespace pvrdma::sim {
namespace {

class SlowInstalled : public UserDesign {
 protected:
  void SetUp() override {
    UserDesign::SetUp();
    use_empty_cache();
    ASSERT_THAT(shell(R"(cmake --install "${SIM%/bin/*}" --prefix first && mv first 'moved away')"),
                Succeeds());
  }

  static Finished installed(const std::string& arguments) {
    return shell("'moved away/bin/pvrdma-sim' " + arguments);
  }

  static void expect_a_pass() {
    EXPECT_THAT(installed("verify --rtl rtl"), Succeeds());
    const Finished run = installed("run send_bw -e -s 64 -n 3000 -Q 1 --slice lockstep --rtl rtl");
    EXPECT_THAT(run, Succeeds());
    EXPECT_THAT(run.out, testing::HasSubstr(", 0 mismatches"));
  }
};

TEST_F(SlowInstalled, TheReleasedRtlPasses) { expect_a_pass(); }

TEST_F(SlowInstalled, RtlWithoutTheOptionalPortsPasses) {
  edit_top(R"(/output .*(_commit_o|idle_o|wake_.*_o)/d
s/(input  logic done_ready_i),/\1/
s/assign idle_o/wire unused_idle/
s/\((doorbell|cq)_commit_o\)/(unused_\1_commit)/
s/\.(wake_valid|wake_at)_o/.\1_o(unused_\1)/
s/^  logic doorbell_idle.*/&\n  logic [2:0] unused_doorbell_commit, unused_cq_commit;/
s/unused_cq_commit;/&\n  logic unused_wake_valid;\n  logic [31:0] unused_wake_at;/)");
  expect_a_pass();
}

TEST_F(SlowInstalled, TheViewsComeWithTheirFilters) {
  const Finished filters = shell(
      R"sh(cd moved*/share/pvrdma-sim && ls $(sed -n 's|^^[0-9]* /||p' waves/views/*.gtkw))sh");
  EXPECT_THAT(filters, Succeeds());
  EXPECT_THAT(filters.out, testing::HasSubstr("waves/filters/slice.doorbell.txt"));
}

TEST_F(SlowInstalled, TheDpiBenchPassesTheShippedRtlAndFailsAWrongPatch) {
  const std::string bench =
      R"sh(moved*/share/pvrdma-sim/rtl/dpi/run_example "$(find moved* -name libpvrdma_dpi.so)")sh";
  const Finished shipped = shell(bench);
  EXPECT_THAT(shipped, Succeeds());
  EXPECT_THAT(shipped.out, testing::ContainsRegex("pass: [0-9]{5,} beats"));

  apply_patch("wrong-lost-arm");
  const Finished wrong = shell(bench + " rtl");
  EXPECT_EQ(wrong.code, 1) << wrong;
  EXPECT_THAT(wrong.out, testing::HasSubstr("suspect:  a RAM hazard"));
}

class SlowWrongPatch : public SlowInstalled, public testing::WithParamInterface<const char*> {};
class SlowRightPatch : public SlowInstalled, public testing::WithParamInterface<const char*> {};

TEST_P(SlowWrongPatch, FailsTheRandomBench) {
  apply_patch(std::string("wrong-") + GetParam());
  const Finished run = installed("verify --rtl rtl");
  EXPECT_EQ(run.code, 1) << run;
  EXPECT_THAT(run.out, testing::HasSubstr("FAIL  random."));
}

TEST_P(SlowRightPatch, PassesWithNoSetting) {
  apply_patch(std::string("right-") + GetParam());
  expect_a_pass();
}

std::string patch_name(const testing::TestParamInfo<const char*>& patch) {
  std::string name = patch.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Each, SlowWrongPatch,
                         testing::Values("lost-arm", "overflow-of-large-rings", "ready-fifo-of-32",
                                         "timer-one-cycle-late", "timer-starves"),
                         patch_name);
INSTANTIATE_TEST_SUITE_P(Each, SlowRightPatch,
                         testing::Values("axi-lite-doorbell", "no-idle-port", "output-register"),
                         patch_name);

}  // namespace
}  // namespace pvrdma::sim
