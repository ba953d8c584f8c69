// The commands in the manual, as a reader would paste them.

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

std::string shell_blocks_of(const std::string& page) {
  std::istringstream lines(load(PVRDMA_SOURCE_DIR "/" + page + ".md"));
  std::string script;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
    } else if (inside) {
      script += line + "\n";
    }
  }
  return script;
}

class SlowManual : public testing::TestWithParam<std::string> {};

TEST_P(SlowManual, ItsCommandsRun) {
  const Scratch scratch;
  // A checkout that is built already, on a machine with no screen.
  ASSERT_THAT(shell(R"(mkdir build sim tb bin && cp -r "$SOURCE/sim/examples" sim &&
                       ln -s "$SOURCE/rtl" "$SOURCE/docs" . && ln -s "$SIM" sim/run &&
                       ln -s /bin/true tb/run && ln -s /bin/ls bin/gtkwave)"),
              Succeeds());
  const std::string script = shell_blocks_of(GetParam());
  ASSERT_NE(script, "");
  EXPECT_THAT(shell("XDG_CACHE_HOME=$PWD PATH=$PWD/bin:$PATH bash -ex </dev/null " +
                    save("page.sh", script)),
              Succeeds());
}

INSTANTIATE_TEST_SUITE_P(Pages, SlowManual,
                         testing::Values("README", "docs/tutorial", "docs/commands", "docs/fabric",
                                         "docs/perftest", "docs/programs", "docs/scenarios",
                                         "docs/waves"),
                         [](const auto& page) {
                           return page.param.substr(page.param.find('/') + 1);
                         });

}  // namespace
}  // namespace pvrdma::sim
