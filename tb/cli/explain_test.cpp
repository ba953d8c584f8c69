#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

Json effect_of(const Json& explanation, const std::string& key) {
  for (const Json& effect : explanation["effects"]) {
    if (effect["key"] == key) return effect;
  }
  ADD_FAILURE() << key << " was not tried";
  return {};
}

TEST(Explain, RanksALongCableByWhatArithmeticSays) {
  const Json json = json_of("explain read_lat -s 64 -n 5 --set link.delay=10us");
  const double figure = json["figure"];
  // A switch adds a cable and its own delay, so it alone matters more.
  EXPECT_EQ(json["effects"][0]["key"], "switch.hops");
  const Json& cable = json["effects"][1];
  ASSERT_EQ(cable["key"], "link.delay");
  EXPECT_EQ(cable["within_spread"], false);
  EXPECT_EQ(cable["changes"][0]["value"], "5us");
  EXPECT_NEAR(cable["changes"][0]["figure"], figure - 2 * 5000, 5);
  EXPECT_NEAR(cable["changes"][1]["figure"], figure + 2 * 10000, 5);
  EXPECT_LT(effect_of(json, "option.wqe_push")["changes"][0]["figure"], figure);
  EXPECT_EQ(effect_of(json, "host.wakeup")["changes"][0]["figure"], figure);
}

TEST(Explain, MarksEffectsThatTheSeedsSwampAndWarnsOfUndeterminedOnes) {
  const Scratch scratch;
  save("p.toml", "schema = 1\nundetermined = ['pcie.latency']\n");
  save("s.toml",
       "schema = 1\n[[flow]]\nsrc = 0\ndst = 1\nop = 'write'\nsize = '1B..16KiB'\ncount = 5\n");
  const Finished finished = sim("explain s.toml --preset p.toml --json e.json");
  EXPECT_THAT(finished, Exits(0, "do not determine pcie.latency"));
  EXPECT_THAT(finished.out, ::testing::HasSubstr("The busiest resource is"));
  EXPECT_THAT(finished.out, ::testing::ContainsRegex("link.delay [^\n]*within the spread"));
  const Json json = json_file("e.json");
  EXPECT_GT(json["spread"], 20);
  EXPECT_EQ(effect_of(json, "pcie.latency")["within_spread"], false);
}

TEST(SlowExplain, VariesTheCyclesOfTheTlmSliceButNotOfRtl) {
  const auto keys_tried = [](const std::string& slice) {
    const Json json = json_of("explain write_lat -n 5 --slice " + slice);
    std::vector<std::string> keys;
    for (const Json& effect : json["effects"]) keys.push_back(effect["key"]);
    return keys;
  };
  const auto has_cycles = ::testing::Contains(::testing::MatchesRegex("slice.*_cycles"));
  EXPECT_THAT(keys_tried("tlm"), has_cycles.Times(2));
  EXPECT_THAT(keys_tried("lockstep"),
              ::testing::AllOf(has_cycles.Times(0), ::testing::Contains("slice.clock")));
}

}  // namespace
}  // namespace pvrdma::sim
