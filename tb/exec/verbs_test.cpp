// Programs that use their adapters.

#include "tb/exec/runs.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

class VerbsScene : public testing::TestWithParam<const char*> {};

TEST_P(VerbsScene, Holds) { EXPECT_THAT(scene(GetParam()), Succeeds()); }

INSTANTIATE_TEST_SUITE_P(Exec, VerbsScene,
                         testing::Values("bad_arguments", "registration_pins_pages",
                                         "errors_are_events", "threads_share_a_cq",
                                         "connections_are_refused"),
                         [](const auto& each) { return each.param; });

TEST(ExecVerbs, PerftestPrintsTheModelsLatency) {
  const double modelled = modelled_figure("write_lat -s 64 -n 50");
  EXPECT_NEAR(perftest_figure("", "ib_write_lat -s 64 -n 50"), modelled, 0.03 * modelled);
}

TEST(ExecVerbs, TheExampleTakesWhatRunSaysAndFollowsTheCable) {
  const Scratch folder;
  ASSERT_THAT(
      shell("cc -Wall -Werror -O2 \"$SOURCE/sim/examples/programs/remote_read.c\" -o remote_read "
            "-lrdmacm -libverbs"),
      Succeeds());
  const auto each_read = [](const std::string& flags) {
    return number_in(exec(flags + " --pair -- ./remote_read").out, R"(takes ([\d.]+) us)");
  };
  // Its buffer lies on two pages.
  const double modelled = modelled_figure("read_lat -s 4096");
  EXPECT_NEAR(each_read(""), modelled, 0.1 * modelled);
  EXPECT_NEAR(each_read("--set link.delay=3us") - each_read("--set link.delay=1us"), 4, 0.01);
}

TEST(ExecVerbs, EveryOutputHasTheRequestsAndSaysThatComputingIsFree) {
  const Scratch folder;
  const Finished run = exec(
      "--pair --slice lockstep --json r.json --csv r.csv --html r.html --timeline t.json "
      "--pcap r.pcap --vcd r.vcd --vcd-last 5us -- ibv_rc_pingpong -g 1 -c -s 3000 -m 1024 -n 20");
  ASSERT_THAT(run, Exits(0, "0 mismatches"));
  for (const char* file : {"r.json", "r.csv", "r.html", "t.json", "r.vcd"})
    EXPECT_THAT(load(file), HasSubstr("computing takes no simulated time")) << file;
  const auto results = nlohmann::json::parse(load("r.json"))["results"];
  ASSERT_EQ(results.size(), 2);
  for (int node = 0; const auto& result : results) {
    EXPECT_EQ(result["flow"], "node" + std::to_string(node++) + ".send");
    EXPECT_EQ(result["bytes"], 3000);
    EXPECT_EQ(result["completed"], 20);
    double sum = 0;
    for (const auto& stage : result["stages"]) sum += stage["mean_ns"].get<double>();
    EXPECT_NEAR(sum, result["latency_ns"]["mean"], 0.01);
    // A leg lacks only the poll.
    const double leg_ns = 500 * number_in(run.out, R"(([\d.]+) usec/iter)");
    EXPECT_NEAR(sum, leg_ns, 0.05 * leg_ns);
  }
  EXPECT_EQ(shell("tshark -r r.pcap -Y 'infiniband.bth.opcode <= 2' | wc -l").out, "120\n");
}

TEST(ExecVerbs, FailedAndLostRequestsAreCounted) {
  auto results = nlohmann::json::parse(scene("errors_are_events", "--json -").out)["results"];
  EXPECT_EQ(results[0]["errors"]["REM_ACCESS_ERR"], 1);
  const Finished lossy = exec("--pair --json - --set link.loss=100% -- ibv_ud_pingpong -g 1 -e");
  EXPECT_THAT(lossy, Exits(1, "waits for a completion event"));
  EXPECT_EQ(nlohmann::json::parse(lossy.out)["results"][0]["lost"], 1);
}

TEST(ExecVerbs, InlineDatagramsAreCopiedAtThePostOnAnyDevice) {
  EXPECT_EQ(scene("sends_inline_datagrams").out, "12345678");
  EXPECT_EQ(scene("sends_inline_datagrams", "--preset connectx5").out, "12345678");
}

TEST(ExecVerbs, HardwarePresetsApplyAsFarAsTheProviderAllows) {
  EXPECT_EQ(scene("writes_inline").out, "0\n");
  const Finished run = scene("writes_inline", "--preset connectx5 --json -");
  ASSERT_THAT(run, Exits(0, "warning: option.cqe_valid_bit changes the rings"));
  EXPECT_THAT(run.err, HasSubstr("warning: option.recv_in_cqe"));
  const auto report = nlohmann::json::parse(run.out);
  EXPECT_EQ(report["program"]["output"], "200\n");
  // The WQE and its data came with the doorbell.
  for (const auto& stage : report["results"][0]["stages"]) {
    if (stage["mean_ns"] == 0) continue;
    EXPECT_THAT(stage["name"],
                testing::Not(testing::AnyOf("index_fetch", "wqe_fetch", "payload_read")));
  }
}

TEST(ExecVerbs, CountedPollsAreExactOnRequest) {
  EXPECT_THAT(scene("counts_polls"), Exits(0, "--every-poll makes it exact"));
  EXPECT_EQ(scene("counts_polls", "--every-poll --set host.poll=40ns").out, "4.000\n");
}

TEST(ExecVerbs, ASweepKeepsEachPointsOutput) {
  const Scratch folder;
  const std::string sweep =
      "sweep --pair --vary link.delay=1us,2us --out s -- ibv_rc_pingpong -g 1 -n 50 -s 8";
  ASSERT_THAT(sim(sweep), Succeeds());
  const auto round_trip = [](const std::string& point) {
    return number_in(load("s/output/" + point + ".txt"), R"(\[1\].* ([\d.]+) usec/iter)");
  };
  EXPECT_NEAR(round_trip("2-link.delay=2us") - round_trip("1-link.delay=1us"), 2, 0.05);
  EXPECT_THAT(load("s/results.csv"), HasSubstr("2us,send,node1.send"));
  EXPECT_THAT(sim(sweep).out, HasSubstr("2 points, 2 reused"));
  EXPECT_THAT(sim("sweep --vary size=8,16 --out t -- write_lat"), Succeeds());
}

}  // namespace
}  // namespace pvrdma::sim
