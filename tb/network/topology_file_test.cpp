#include <gmock/gmock.h>

#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

// The switches are 0 and 3, so the hosts 1 and 2 are nodes 0 and 1.
const std::string kTwoSwitches =
    "4 2 3\n0 3\n1 0 100Gbps 1000ns 0\n0 3 10Gbps 0.002ms 0.000000\n3 2 100Gbps 1us 0\n";

std::string scenario_on(const std::string& topology, const std::string& flows = "src=0\ndst=1") {
  save("net.txt", topology);
  return save(
      "s.toml",
      "schema=1\ntopology='net.txt'\n[[flow]]\nop='write'\nsize='64KiB'\ndepth=8\ncount=100\n" +
          flows);
}

TEST(TopologyFile, ItsSlowestLinkIsTheLimitAndIsNamed) {
  const Scratch scratch;
  const Json result = first_result(scenario_on(kTwoSwitches));
  EXPECT_NEAR(result.at("bandwidth_gbps"), 10.0 * 4096 / (4096 + 83), 0.05);
  EXPECT_EQ(result.at("limit").at("at"), "switch.s0.to_s3");
}

TEST(TopologyFile, HoweverItIsSavedItGivesTheSame) {
  const Scratch scratch;
  const Json plain = first_result(scenario_on(kTwoSwitches));
  for (const std::string& text :
       {"\xef\xbb\xbf" + kTwoSwitches + "1 3 1Gbps 1us 0\nFirst line: the counts",
        std::string("\r\n4\t2\t3 \r\n0\r\n3\r\n\r\n1 0 100Gbps 1000ns 0\r\n0 3 10Gbps 2us 0\r\n3 2 "
                    "100Gbps 1us 0")}) {
    EXPECT_EQ(first_result(scenario_on(text)), plain);
  }
}

TEST(TopologyFile, ABadOneIsRefusedWithItsLineAndCause) {
  const Scratch scratch;
  const std::string hosts = "0 2 1Gbps 1us 0\n1 3 1Gbps 1us 0\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"4 2 2\n2 3\n" + hosts, "net.txt:4: host 1 has no path to host 0"},
           {"4 2 3\n2 3\n" + hosts, "net.txt:4: the file ends before link 3 of 3"},
           {"4 2 1\n2 3\n" + hosts, "net.txt:1: host 1 is on none of the links"},
           {"4 3 2\n2 3\n" + hosts, "net.txt:3: line 1 counts 3 switches"},
           {"4 2 2\n2 2\n" + hosts, "net.txt:2: switch 2 is listed twice"},
           {"4 2 3\n2 3\n" + hosts + "2 4 1Gbps 1us 0",
            "net.txt:5: the number of a host or switch must be 0 to 3"},
           {"4 2 3\n2 3\n" + hosts + "0 3 1Gbps 1us 0", "net.txt:5: host 0 has one port"},
           {"4 2 3\n2 3\n" + hosts + "2 3 1Gbps 1us", "net.txt:5: expected link 3 of 3"},
           {"4 2 3\n2 3\n" + hosts + "2 3 fast 1us 0", "net.txt:5: link.rate"},
           {"4 2 99999999\n", "net.txt:1: the count of links must be 1 to 20000"}}) {
    const Finished run = sim("run " + scenario_on(text));
    EXPECT_EQ(run.code, 2) << cause;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST(TopologyFile, ACircleOfSwitchesDeadlocksAndSaysWhere) {
  const Scratch scratch;
  std::string text = "10 5 10\n5 6 7 8 9\n";
  std::string flows = "src=0\ndst=2\n";
  for (int i = 0; i < 5; ++i) {
    const auto number = [i](int first, int step) { return std::to_string(first + (i + step) % 5); };
    text += number(0, 0) + " " + number(5, 0) + " 100Gbps 1us 0\n" + number(5, 0) + " " +
            number(5, 1) + " 100Gbps 1us 0\n";
    if (i > 0)
      flows +=
          "[[flow]]\nop='write'\nsize='1MiB'\nsrc=" + number(0, 0) + "\ndst=" + number(0, 2) + "\n";
  }
  const Finished run = sim("run --set size=1MiB --set depth=8 " + scenario_on(text, flows));
  EXPECT_EQ(run.code, 1);
  EXPECT_THAT(run.err, testing::ContainsRegex("deadlock.*switch.s5.to_s6.*switch.s9.to_s5"));
}

TEST(LeafSpine, AResultHasTheUplinksThatItsFramesTook) {
  const Json results =
      json_of("run leaf-spine --set fabric.spines=8 --set duration=200us").at("results");
  for (const Json& result : results) {
    int trunks = 0;
    for (const Json& use : result.at("resources"))
      trunks += use.at("component").get<std::string>().find(".to_") != std::string::npos ? 1 : 0;
    EXPECT_EQ(trunks, 4) << "two each way, of which an unused one would be left out";
  }
  const Json narrow = json_of("run leaf-spine --set fabric.spines=1");
  EXPECT_NEAR(narrow.at("total").at("bandwidth_gbps"), 98, 1);
  EXPECT_EQ(narrow.at("results")[0].at("limit").at("try"), "fabric.uplink_rate=200Gbps");
}

}  // namespace
}  // namespace pvrdma::sim
