#include "tb/cli/package.h"

namespace pvrdma::sim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(SlowPackage, TheDebRunsAnywhereAndBuildsTheExamples) {
  const Scratch scratch;
  ASSERT_THAT(unpack_package(), Succeeds());
  EXPECT_THAT(shell("dpkg -f *.deb Depends").out,
              AllOf(HasSubstr("libcsv3"), HasSubstr("libpcap0.8"), HasSubstr("libjs-chart.js")));

  EXPECT_THAT(shell("XDG_CACHE_HOME=$PWD root/usr/bin/pvrdma-sim").out, HasSubstr(" 0 mismatches"));
  EXPECT_THAT(shell("root/usr/bin/pvrdma-sim run replay --html page.html"), Succeeds());

  EXPECT_THAT(shell("root/usr/bin/pvrdma-sim exec --pair -- ibv_rc_pingpong -g 1 -n 9").out,
              HasSubstr("9 iters"));
  EXPECT_THAT(shell("XDG_CACHE_HOME=$PWD root/usr/bin/pvrdma-sim run write_bw -n 9 --set "
                    "cc.algorithm=timely --plugin "
                    "root/usr/share/pvrdma-sim/examples/policies/timely.cpp"),
              Succeeds());
  EXPECT_THAT(load("root/usr/share/man/man1/pvrdma-sim.1"), HasSubstr("\\-\\-cpu\\-scale"));
  EXPECT_EQ(shell("bash -c 'source root/usr/share/bash-completion/completions/pvrdma-sim; "
                  "COMP_WORDS=(pvrdma-sim exec --cpu) COMP_CWORD=2; _pvrdma_sim; echo $COMPREPLY'")
                .out,
            "--cpu-scale\n");
  expect_examples_to_work("root/usr/share/pvrdma-sim/examples/embedding");

  // Each header stands alone, with nothing but the others that are installed.
  EXPECT_THAT(shell("cd root/usr/include/pvrdma && find . -name '*.h' | xargs -n 1 -P 2 c++ "
                    "-std=c++20 -DSC_CPLUSPLUS=201703L -I. -fsyntax-only -w -x c++"),
              Succeeds());
}

TEST(SlowPackage, FetchContentBuildsTheModelFromAGitUrl) {
  const Scratch scratch;
  ASSERT_THAT(shell(R"(git init -q -b main repo && cd "$SOURCE" &&
                       cp -r CMakeLists.txt cmake model "$OLDPWD/repo" && cd "$OLDPWD/repo" &&
                       git add . && git -c user.name=test -c user.email= commit -qm model)"),
              Succeeds());
  ASSERT_THAT(
      shell(kConfigureExamples + "\"$SOURCE/sim/examples/embedding\" -DPVRDMA_MODEL_ONLY=ON "
                                 "-DPVRDMA_GIT_URL=file://$PWD/repo && ninja -j2 -C examples"),
      Succeeds());
  EXPECT_THAT(shell("examples/foreign_platform").out, HasSubstr(kForeignPlatformSays));
}

}  // namespace
}  // namespace pvrdma::sim
