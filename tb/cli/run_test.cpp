#include <map>

#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Run, JsonHasTheDocumentedShape) {
  const Json json = json_of("run ib_write_lat -s 64 -n 20 --slice lockstep --seed 7");
  EXPECT_EQ(json["schema"], 1);
  EXPECT_EQ(json["seed"], 7);
  EXPECT_EQ(json["slice"], "lockstep");
  EXPECT_EQ(json["status"], "ok");
  EXPECT_EQ(json["prediction"], true);
  EXPECT_TRUE(json.at("failure").is_null());
  EXPECT_GT(json["components"]["node.0"]["roce.tx_packets"], 20);

  ASSERT_EQ(json["results"].size(), 1U);
  const Json& result = json["results"][0];
  EXPECT_EQ(result["test"], "write_lat");
  EXPECT_EQ(result["bytes"], 64);
  EXPECT_EQ(result["completed"], 20);
  EXPECT_EQ(result["verified_bytes"], 2 * 20 * 64);
  EXPECT_TRUE(result.at("bandwidth_gbps").is_null());
  EXPECT_GT(result["counters"]["slice.rtl_cycles"], 0);
  double sum = 0;
  for (const Json& stage : result["stages"]) sum += stage["mean_ns"].get<double>();
  EXPECT_NEAR(sum, result["latency_ns"]["mean"], 1e-3);
}

TEST(Run, TheCommandInTheJsonGivesTheSameBytesWhateverElseIsRecorded) {
  const Scratch scratch;
  const Finished first = sim("run send_bw -s 1K -n 50 -b -e --set link.loss=1% --seed 3 --json -");
  ASSERT_THAT(first, Succeeds());
  const std::string command = Json::parse(first.out)["command"];
  ASSERT_THAT(command, StartsWith("pvrdma-sim "));
  EXPECT_EQ(sim(command.substr(11) + " --vcd w.vcd --pcap p.pcap --timeline t.json --json -").out,
            first.out);
  EXPECT_THAT(files_in("."), ::testing::IsSupersetOf({"p.pcap", "t.json", "w.vcd"}));
}

TEST(Run, PerftestFlagsReachTheWorkload) {
  const Json result = json_of(
      "run ib_read_bw -d mlx5_0 -i 1 -x 3 -F --report_gbits -s 3000 -m 1024 -q 3 -n 8 -t 4 -o 2")
      ["results"][0];
  EXPECT_EQ(result["completed"], 3 * 8);
  EXPECT_EQ(result["verified_bytes"], 3 * 8 * 3000);
  EXPECT_EQ(result["workload"]["mtu"], 1024);
}

TEST(Run, SetBeatsScenarioWhichBeatsPreset) {
  const Scratch scratch;
  save("p.toml", "schema = 1\n[params]\npcie.gen = 3\npcie.lanes = 4\nlink.delay = '1us'\n");
  save("s.toml",
       "schema = 1\n[params]\npcie.lanes = 8\nlink.delay = '2us'\n"
       "[[flow]]\nname = 'f'\nsrc = 0\ndst = 1\nop = 'read'\ncount = 9\n");
  const Json json = json_of("run s.toml --preset p.toml --set link.delay=3µs --set flow.f.count=4");
  EXPECT_EQ(json["params"]["pcie.gen"], "3");
  EXPECT_EQ(json["params"]["pcie.lanes"], "8");
  EXPECT_EQ(json["params"]["link.delay"], "3us");
  EXPECT_EQ(json["prediction"], true);
  EXPECT_EQ(json["results"][0]["completed"], 4);
}

TEST(Run, AFailureExitsOneWithEveryOutputWritten) {
  const Scratch scratch;
  const Finished finished =
      sim("run write_bw -n 5 --set link.loss=100% --json r.json --csv r.csv --html r.html "
          "--timeline t.json");
  EXPECT_THAT(finished, Exits(1, "RETRY_EXC_ERR"));
  const Json json = json_file("r.json");
  EXPECT_EQ(json["status"], "failed");
  EXPECT_EQ(json["failure"]["kind"], "completion_error");
  EXPECT_GT(json["failure"]["time_ns"], 0);
  EXPECT_THAT(load("r.csv"), HasSubstr(",completion_error,"));
  EXPECT_THAT(load("r.html"), HasSubstr("The run failed"));
  EXPECT_TRUE(json_file("t.json")["traceEvents"].is_array());
}

TEST(Run, CtrlCReportsWhatWasMeasuredAfterShowingProgressOnATerminal) {
  const Scratch scratch;
  // script gives the program a terminal, where byte 3 is Ctrl-C.
  const Finished finished = shell(
      "{ until grep -qs 'ms simulated' screen; do sleep 0.05; done; printf '\\003'; } | "
      "script -qefc 'exec \"$SIM\" run write_lat -n 1000000000 --json r.json' screen");
  EXPECT_EQ(finished.code, 1) << finished;
  const Json json = json_file("r.json");
  EXPECT_EQ(json["failure"]["kind"], "interrupted");
  EXPECT_GT(json["results"][0]["completed"], 0);
  EXPECT_GT(json["results"][0]["latency_ns"]["mean"], 0);
}

TEST(Run, AppendsToADescriptorRatherThanReplacingItsFile) {
  const Scratch scratch;
  for (const std::string redirection : {"/dev/stdout >>log", "/dev/fd/3 3>>log"}) {
    save("log", "earlier\n");
    EXPECT_THAT(sim("run write_lat -n 5 --csv " + redirection), Succeeds());
    EXPECT_THAT(load("log"), StartsWith("earlier\ntest,flow,"));
  }
}

TEST(Run, DumpPrintsTheQueuePairs) {
  EXPECT_THAT(sim("run write_lat -n 5 --dump").out, HasSubstr("RTS"));
  EXPECT_THAT(sim("run write_lat -n 5").out, ::testing::Not(HasSubstr("RTS")));
}

TEST(Run, TimelineMarksOnlyASaturatedFlow) {
  const Scratch scratch;
  const std::string flow = "op = 'write'\nsize = '64KiB'\ncount = 100\n";
  save("s.toml", "schema = 1\n[[flow]]\nname = 'over'\nsrc = 0\ndst = 1\nrate = '400Gbps'\n" +
                     flow + "[[flow]]\nname = 'under'\nsrc = 1\ndst = 0\nrate = '1Gbps'\n" + flow);
  ASSERT_EQ(sim("run s.toml --timeline t.json").code, 0);
  EXPECT_THAT(load("t.json"), HasSubstr("\"over (saturated)\""));
  EXPECT_THAT(load("t.json"), HasSubstr("\"under\""));
}

TEST(Run, TimelineHoldsEachRequestFilledByItsStages) {
  const Scratch scratch;
  const Json result = json_of("run read_lat -s 64 -n 10 --timeline t.json")["results"][0];
  std::map<std::string, double> microseconds;
  int requests = 0;
  const Json timeline = json_file("t.json");
  for (const Json& event : timeline["traceEvents"]) {
    if (event["ph"] != "X") continue;
    microseconds[event["cat"]] += event["dur"].get<double>();
    requests += event["cat"] == "request" ? 1 : 0;
  }
  EXPECT_EQ(requests, 10);
  EXPECT_NEAR(microseconds["stage"], microseconds["request"], 1e-6);
  EXPECT_NEAR(1000 * microseconds["request"] / 10, result["latency_ns"]["mean"], 1);
}

TEST(Tour, ShowsLatencyStagesAndTheRtlAndLeavesWaves) {
  const Scratch scratch;
  const Finished tour = shell("XDG_CACHE_HOME=$PWD exec \"$SIM\"");
  ASSERT_THAT(tour, Succeeds());
  EXPECT_THAT(tour.out, AllOf(HasSubstr("a prediction"), ContainsRegex("write_lat +65536"),
                              ContainsRegex("wqe_fetch .*█"), HasSubstr("gtkwave "),
                              ContainsRegex("[1-9][0-9]* clock cycles run, 0 mismatches")));
  EXPECT_THAT(load("pvrdma-sim/tour.vcd"), HasSubstr("$enddefinitions"));
}

TEST(Params, ListsWhatIsSet) {
  const Json json = json_of("params --set pcie.mps=512 --set node.1.pcie.gen=2");
  std::map<std::string, Json> rows;
  for (const Json& row : json["params"]) rows[row["name"]] = row;
  EXPECT_EQ(rows["pcie.mps"]["value"], "512B");
  EXPECT_EQ(rows["pcie.mps"]["unit"], "size");
  EXPECT_EQ(rows["node.1.pcie.gen"]["value"], "2");
  EXPECT_EQ(rows["node.1.pcie.gen"]["range"], "1 to 6");
}

TEST(Params, TheReferencePageIsCurrent) {
  EXPECT_EQ(sim("params --markdown -").out, load(PVRDMA_SOURCE_DIR "/docs/parameters.md"))
      << "Run: sim/run params --markdown docs/parameters.md";
}

}  // namespace
}  // namespace pvrdma::sim
