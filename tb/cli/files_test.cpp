// What a run does to the files around it.

#include "tb/cli/program.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(OutputPaths, NoLinkOrDescriptorLeadsAnOutputToAnInput) {
  const Scratch scratch;
  const std::string trace = "time,src,dst,op,size\n0ns,0,1,write,64\n";
  save("s.toml", "schema = 1\n[[trace]]\nfile = 't.csv'\n");
  save("t.csv", trace);
  ASSERT_THAT(
      shell("mkdir d && for name in x.vcd x.fst y.gtkw d/results.csv; do ln t.csv $name; done"),
      Succeeds());
  for (const char* arguments :
       {"run s.toml --vcd x.vcd", "run s.toml --vcd x.fst", "run s.toml --vcd y.vcd",
        "run s.toml --json x.vcd", "run s.toml --pcap x.vcd", "run s.toml --csv - >>t.csv",
        "run s.toml --vcd /dev/fd/3 3>>t.csv", "explain s.toml --html x.vcd",
        "sweep s.toml --vary seed=1,2 --out d"}) {
    EXPECT_THAT(sim(arguments), Exits(2, "is an input")) << arguments;
    ASSERT_EQ(load("t.csv"), trace) << arguments;
  }
}

TEST(OutputPaths, TwoOutputsMayNotBeOneFile) {
  const Scratch scratch;
  std::filesystem::create_hard_link(save("a", "old"), "b");
  for (const char* arguments :
       {"run write_lat --json a --vcd b", "run write_lat --json - --csv b >>a",
        "run write_lat --json w.gtkw --vcd w.vcd", "verify --junit w.gtkw --vcd w.vcd"}) {
    EXPECT_THAT(sim(arguments), Exits(2, "two outputs")) << arguments;
  }
  EXPECT_EQ(load("a"), "old");
  EXPECT_THAT(sim("run write_lat -n 5 --json /dev/null --csv /dev/null"), Succeeds());
}

TEST(View, IsRenewedUntilTheUserEditsIt) {
  const Scratch scratch;
  const std::string run = "run write_lat -n 2 --vcd mine.vcd";
  ASSERT_THAT(sim(run + " --vcd-scope node.1"), Succeeds());
  EXPECT_THAT(load("mine.gtkw"), Not(HasSubstr("node.0.")));
  EXPECT_THAT(sim(run).err, IsEmpty());
  const std::string written = load("mine.gtkw");
  EXPECT_THAT(written, HasSubstr("node.0."));

  for (const std::string& edited :
       {written + "@28\n", "@28\n" + written, std::string("[*] GTKWave Analyzer\n@28\n")}) {
    save("mine.gtkw", edited);
    EXPECT_THAT(sim(run), Exits(0, "mine.gtkw' as edited"));
    EXPECT_EQ(load("mine.gtkw"), edited);
  }

  std::filesystem::remove("mine.gtkw");
  save("mine.filters/tx.opcode.txt", "4 ?red?SEND\n");
  EXPECT_THAT(sim(run), Exits(0, "tx.opcode.txt' as edited"));
  EXPECT_EQ(load("mine.gtkw"), written);
  EXPECT_EQ(load("mine.filters/tx.opcode.txt"), "4 ?red?SEND\n");
}

TEST(Kill, LeavesNoTemporaryFileAndTheOldOutputsWhole) {
  const Scratch scratch;
  std::filesystem::create_directory("tmp");
  save("old.pcap", "old");
  Process run(
      "TMPDIR=$PWD/tmp exec \"$SIM\" run write_bw -D 10s --pcap old.pcap --timeline - --vcd w.fst");
  ASSERT_TRUE(eventually([] { return shell("find tmp -type f -size +0 | grep .").code == 0; }));
  run.stop(SIGKILL);
  EXPECT_TRUE(eventually([] { return files_in("tmp").empty(); }));
  EXPECT_THAT(files_in("."), ElementsAre("old.pcap", "tmp"));
  EXPECT_EQ(load("old.pcap"), "old");
}

TEST(SweepFiles, AreReplacedTogetherOrNotAtAll) {
  const Scratch scratch;
  const std::string sweep =
      "exec \"$SIM\" sweep write_lat -n 5 --out d --csv copy.csv --vary size=";
  const auto outputs = [] {
    return std::vector{load("d/results.csv"), load("d/results.json"), load("d/report.html"),
                       load("copy.csv")};
  };
  ASSERT_THAT(shell(sweep + "8"), Succeeds());
  const std::vector<std::string> old = outputs();

  // In blocks of 512 bytes: room for the data files, but not for the page with its chart library.
  EXPECT_THAT(shell("ulimit -f 256; " + sweep + "16"), Exits(1, "cannot write 'd/report.html'"));
  EXPECT_TRUE(outputs() == old);
  EXPECT_THAT(files_in("d"), ElementsAre("points", "report.html", "results.csv", "results.json"));

  const Finished again = shell(sweep + "16 --html /dev/full");
  EXPECT_THAT(again, Exits(1, "/dev/full"));
  EXPECT_THAT(again.out, HasSubstr("1 reused"));
  EXPECT_THAT(load("d/results.csv"), HasSubstr("\n16,write_lat"));
  EXPECT_EQ(load("copy.csv"), load("d/results.csv"));
}

}  // namespace
}  // namespace pvrdma::sim
