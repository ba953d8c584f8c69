#include "sim/study/preset.h"

#include <gmock/gmock.h>

#include "tb/cli/scratch.h"
#include "tb/study/refused.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

TEST(Preset, ReadsBackWhatItWrites) {
  const Scratch scratch;
  const Preset written{.description = "a \"quoted\" <name>\nschema = 2",
                       .undetermined = {"pcie.latency"},
                       .settings = {{"pcie.gen", "2"}, {"link.delay", "1us"}, {"pcie.gen", "3"}}};
  const Preset read = read_preset(
      save("p.toml", preset_text(written, "two\nlines", {{"link.delay", "fitted\r\nthen"}})));
  EXPECT_EQ(read.description, written.description);
  EXPECT_THAT(read.settings,
              ElementsAre(FieldsAre("link.delay", "1us"), FieldsAre("pcie.gen", "3")));
  EXPECT_TRUE(is_undetermined(read, "node.1.pcie.latency"));
  EXPECT_FALSE(is_undetermined(read, "pcie.gen"));
}

TEST(Preset, RefusesAFittedTestThatCannotRun) {
  const Scratch scratch;
  for (const auto& [keys, cause] : std::vector<std::pair<std::string, std::string>>{
           {"test = 'write_bandwidth', sizes = [2, 4]", "write_bandwidth"},
           {"test = 'write_bw'", "sizes"},
           {"test = 'write_bw', sizes = [4, 2]", "the smallest and the largest"},
           {"test = 'write_bw', sizes = [2, 4], qp_count = 2", "qp_count"},
           {"test = 'write_lat', sizes = [2, 4], qps = 2", "cannot take -q"}}) {
    save("p.toml", "schema = 1\nfitted_to = [{ " + keys + " }]\n");
    EXPECT_THAT(refusal_of([] { read_preset("p.toml"); }),
                testing::AllOf(HasSubstr("p.toml:2"), HasSubstr(cause)));
  }
}

TEST(Preset, StartsFromItsBaseButNotFromItself) {
  const Scratch scratch;
  std::filesystem::create_directory("d");
  save("d/base.toml", "schema = 1\nprediction = true\nparams.pcie.gen = 2\n");
  const Preset preset =
      read_preset(save("d/p.toml", "schema = 1\nbase = 'base.toml'\nparams.pcie.gen = 3\n"));
  EXPECT_TRUE(preset.prediction);
  EXPECT_THAT(preset.settings, ElementsAre(FieldsAre("pcie.gen", "2"), FieldsAre("pcie.gen", "3")));
  save("loop.toml", "schema = 1\nbase = 'loop.toml'\n");
  EXPECT_THAT(refusal_of([] { read_preset("loop.toml"); }), HasSubstr("loop.toml:2: a chain"));
}

}  // namespace
}  // namespace pvrdma::sim
