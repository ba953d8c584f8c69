#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Refusal, NamesTheCauseAndTheNearestNameAndTouchesNoFile) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rnu write_lat", "unknown command 'rnu'; did you mean 'run'?"},
      {"write_lat", "did you mean 'run write_lat'?"},
      {"run", "WORKLOAD is required"},
      {"run wrte_lat", "unknown test 'wrte_lat'; did you mean 'write_lat'?"},
      {"run missing.toml", "cannot read 'missing.toml'"},
      {"run write_lat localhost extra", "unexpected argument 'extra'"},
      {"run write_lat --jsno x", "unknown flag '--jsno'; did you mean '--json'?"},
      {"run write_lat --set link.dealy=1us", "did you mean 'link.delay'?"},
      {"run write_lat --set delay=1us", "unknown parameter 'delay'"},
      {"run write_lat --set link.delay", "not of the form KEY=VALUE"},
      {"run write_lat --set link.delay=5", "needs a unit of time"},
      {"run write_lat --set pcie.gen=9", "outside its range"},
      {"run write_lat --set node.2.pcie.gen=3", "there is no node 2"},
      {"run write_lat --slice rlt", "did you mean 'rtl'?"},
      {"run write_lat --preset pvrdam", "did you mean 'pvrdma'?"},
      {"run write_lat --seed -1", "negative"},
      {"run write_lat -s big", "--size: 'big' is not a number"},
      {"run write_lat -c UC", "RC and UD"},
      {"run write_lat -e", "-e"},
      {"run read_lat -I 64", "-I"},
      {"run send_lat -q 2", "-q"},
      {"run send_lat -b", "-b"},
      {"run write_lat --vcd-last 1us", "need --vcd"},
      {"run write_lat --vcd w.vcd --vcd-scope nothing --pcap p.pcap", "nothing"},
      {"run write_lat --html no/such/page.html", "there is no folder"},
      {"run write_lat --html .", "it is a folder"},
      {"run write_lat --html same --json ./same", "two outputs"},
      {"run write_lat --html - --json -", "only one output"},
      {"explain write_lat --metric men", "did you mean 'mean'?"},
      {"explain write_lat --slice rtl --set device.max_cq=65536", "the RTL is compiled for"},
      {"sweep write_lat --slice rtl --vary device.max_cq=64,65536 --out out",
       "the RTL is compiled for"},
      {"explain write_lat --set slice.moderation_count=4", "slice.moderation_time is 0"},
      {"explain write_lat -a", "one size"},
      {"sweep write_lat --out d --vary pcie.gen=3,9", "at pcie.gen=9: "},
      {"sweep write_lat --out d --vary size=1,,2", "a value is empty"},
      {"sweep write_lat --out d --vary size=1 --vary size=2", "given twice"},
      {"sweep write_lat --out d --vary size=$(seq -s, 101) --vary seed=$(seq -s, 100)",
       "10000 points at most"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(sim(arguments + " --csv out.csv"), Exits(2, cause)) << arguments;
    EXPECT_THAT(files_in("."), IsEmpty()) << arguments;
  }
}

TEST(Refusal, AnOutputMayNotReplaceAnInput) {
  const Scratch scratch;
  const std::string text = "schema = 1\n[[flow]]\nsrc = 0\ndst = 1\nop = 'write'\n";
  save("s.toml", text);
  EXPECT_THAT(sim("run s.toml --json s.toml"), Exits(2, "is an input"));
  EXPECT_EQ(load("s.toml"), text);
}

TEST(FailedWrite, NamesTheFileAndSparesTheOtherOutputs) {
  const Scratch scratch;
  for (const char* flag : {"--json", "--html", "--pcap", "--timeline", "--vcd"}) {
    EXPECT_THAT(sim(std::string("run write_lat -n 5 --csv kept.csv ") + flag + " /dev/full"),
                Exits(1, "/dev/full"))
        << flag;
    EXPECT_THAT(files_in("."), ElementsAre("kept.csv")) << flag;
    std::filesystem::remove("kept.csv");
  }
  EXPECT_THAT(sim("run write_lat -n 5 >/dev/full"), Exits(1, "standard output"));
  EXPECT_THAT(sim("--help >/dev/full"), Exits(1, "standard output"));
}

TEST(FailedWrite, AClosedPipeIsNamedAndSparesTheOtherOutputs) {
  const Scratch scratch;
  // Each of these is more than a pipe holds.
  for (const std::string flag : {"--html", "--timeline", "--vcd"}) {
    const Finished finished = shell("{ TMPDIR=$PWD \"$SIM\" run write_lat --json kept.json " +
                                    flag + " -; echo $? >code; } | true");
    EXPECT_THAT(finished.err,
                ::testing::ContainsRegex("^pvrdma-sim: cannot write .*: Broken pipe\n$"))
        << flag;
    EXPECT_EQ(load("code"), "1\n") << flag;
    EXPECT_THAT(load("kept.json"), ::testing::HasSubstr(R"("status": "ok")")) << flag;
    EXPECT_THAT(files_in("."), ElementsAre("code", "kept.json")) << flag;
  }
}

TEST(FailedWrite, LeavesTheOldFileWhole) {
  const Scratch scratch;
  for (const std::string flag : {"--html", "--pcap", "--timeline"}) {
    save("out", "old");
    EXPECT_THAT(shell("ulimit -f 16; exec \"$SIM\" run write_lat -n 200 " + flag + " out"),
                Exits(1, "cannot write 'out'"));
    EXPECT_EQ(load("out"), "old");
    EXPECT_THAT(files_in("."), ElementsAre("out"));
  }
}

TEST(Refusal, WhatNeedsBytesRefusesToRunWithoutPayload) {
  const Scratch scratch;
  for (const std::string command : {"run write_lat --pcap a.pcap", "guest", "exec true"}) {
    EXPECT_THAT(sim(command + " --set sim.payload=off"), Exits(2, "needs the payload's bytes"));
  }
  EXPECT_THAT(files_in("."), testing::IsEmpty());
}

}  // namespace
}  // namespace pvrdma::sim
