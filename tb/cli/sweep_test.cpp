#include <algorithm>

#include "tb/cli/json_output.h"

namespace pvrdma::sim {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kLossySweep =
    "sweep write_bw -n 300 --set link.loss=1% --vary size=64,4KiB,16KiB --vary qps=1,2 ";

/// A name that would act if a page, a spreadsheet, a shell or Slurm took it for more than text.
const std::string kAwkwardName = R"(=1+1 <img src=x> $(touch made) `touch made` "%j" it's)";

std::ptrdiff_t results_in(const std::string& folder) {
  return std::ranges::count_if(files_in(folder + "/points"),
                               [](const std::string& name) { return !name.starts_with('.'); });
}

TEST(Sweep, GivesTheProductWithTheFiguresOfSingleRuns) {
  const Scratch scratch;
  ASSERT_THAT(sim("sweep read_lat -n 5 --vary link.delay=1us,2us --vary size=8,4KiB --out d"),
              Succeeds());
  const Json points = json_file("d/results.json")["points"];
  ASSERT_EQ(points.size(), 4U);
  EXPECT_EQ(points[1]["vary"], (Json{{"link.delay", "1us"}, {"size", "4KiB"}}));
  EXPECT_EQ(points[1]["results"],
            json_of("run read_lat -n 5 -s 4096 --set link.delay=1us")["results"]);
  const std::string csv = load("d/results.csv");
  EXPECT_THAT(csv, ::testing::StartsWith("link.delay,size,test,flow,"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 5);
}

TEST(Sweep, DrawsNumbersInOrderAndToScale) {
  const Scratch scratch;
  const auto chart_of = [](const std::string& varied) {
    EXPECT_THAT(sim("sweep read_lat -n 5 --out d --vary " + varied), Succeeds());
    const std::string page = load("d/report.html");
    const std::size_t start = page.find(R"({"kind":"line")");
    return Json::parse(page.substr(start, page.find("</script>", start) - start));
  };
  const Json delays = chart_of("link.delay=9us,1000ns,2us");
  EXPECT_EQ(delays["x"]["scale"], "linear");
  EXPECT_EQ(delays["x"]["ticks"], Json::parse(R"([[1e6,"1000ns"],[2e6,"2us"],[9e6,"9us"]])"));
  std::vector<double> places;
  for (const Json& point : delays["series"][0]["points"]) places.push_back(point[0]);
  EXPECT_THAT(places, ::testing::ElementsAre(1e6, 2e6, 9e6));

  EXPECT_EQ(chart_of("size=64,4KiB")["x"]["scale"], "log");
  EXPECT_EQ(chart_of("link.delay=1us,0,1ns")["x"],
            Json::parse(R"x({"title":"link.delay (not to scale)",
      "scale":"linear", "ticks":[[0,"0"],[1,"1ns"],[2,"1us"]]})x"));
  EXPECT_EQ(chart_of("slice=tlm,rtl")["x"]["ticks"], Json::parse(R"([[0,"tlm"],[1,"rtl"]])"));
}

TEST(Sweep, GivesTheSameRowsInSeriesInParallelAndAfterAKill) {
  const Scratch scratch;
  ASSERT_THAT(sim(kLossySweep + "-j 1 --out one"), Succeeds());
  ASSERT_THAT(sim(kLossySweep + "-j 2 --out two"), Succeeds());
  EXPECT_EQ(load("two/results.csv"), load("one/results.csv"));

  for (const int signal : {SIGKILL, SIGINT}) {
    const std::string folder = std::to_string(signal);
    // On a busy machine the sweep may finish before the signal is sent.
    ASSERT_TRUE(eventually([&] {
      std::filesystem::remove_all(folder);
      Process sweep("exec \"$SIM\" " + kLossySweep + "-j 1 --out " + folder);
      eventually([&] { return results_in(folder) >= 1; });
      return sweep.stop(signal).code != 0 && results_in(folder) < 6;
    }));
    EXPECT_THAT(files_in(folder), Not(Contains("results.csv")));
    const std::ptrdiff_t kept = results_in(folder);
    EXPECT_THAT(sim(kLossySweep + "--out " + folder).out,
                HasSubstr("6 points, " + std::to_string(kept) + " reused"));
    EXPECT_EQ(load(folder + "/results.csv"), load("one/results.csv"));
  }
}

TEST(Sweep, ReusesNoResultWhoseInputsChangedOrThatIsDamaged) {
  const Scratch scratch;
  const std::string scenario = "schema = 1\n[[trace]]\nfile = 't.csv'\n";
  save("s.toml", scenario);
  save("t.csv", "time,src,dst,op,size\n0ns,0,1,write,64\n");
  save("p.toml", "schema = 1\n");
  const auto sweep = [](const std::string& more = "") {
    return sim("sweep s.toml --preset p.toml --vary qps=1,2 --out d " + more).out;
  };
  EXPECT_THAT(sweep(), HasSubstr(" 0 reused"));
  EXPECT_THAT(sweep(), HasSubstr(" 2 reused"));
  save("d/points/" + *files_in("d/points").begin(), "{\"schema\": 1, \"comm");
  EXPECT_THAT(sweep(), HasSubstr(" 1 reused"));
  save("t.csv", "time,src,dst,op,size\n0ns,0,1,write,65\n");
  EXPECT_THAT(sweep(), HasSubstr(" 0 reused"));
  save("s.toml", scenario + "events = true\n");
  EXPECT_THAT(sweep(), HasSubstr(" 0 reused"));
  save("p.toml", "schema = 1\nparams.pcie.gen = 2\n");
  EXPECT_THAT(sweep(), HasSubstr(" 0 reused"));
  EXPECT_THAT(sweep("--seed 2"), HasSubstr(" 0 reused"));
  EXPECT_THAT(sweep("--set pcie.gen=3"), HasSubstr(" 0 reused"));
}

TEST(Sweep, GoesOnPastAPointThatFailsOrRunsTooLong) {
  const Scratch scratch;
  const Finished finished = sim(
      "sweep write_lat --vary link.loss=100%,0% --vary iters=1000000000,5 --time-limit 1s --out d");
  EXPECT_THAT(finished, Exits(1, "link.loss=0%, iters=1000000000: time_limit"));
  const Json points = json_file("d/results.json")["points"];
  EXPECT_EQ(points[1]["failure"]["kind"], "completion_error");
  EXPECT_EQ(points[3]["results"][0]["completed"], 5);
  EXPECT_THAT(load("d/results.csv"), HasSubstr("0%,1000000000,,,,,,time_limit,"));
}

TEST(Sweep, VariesPresetsAndWarnsOfUndeterminedParameters) {
  const Scratch scratch;
  save("p.toml", "schema = 1\nundetermined = ['pcie.latency']\nparams.pcie.lanes = 2\n");
  EXPECT_THAT(
      sim("sweep read_lat -n 5 --vary preset=pvrdma,p.toml --vary pcie.latency=1us --out d"),
      Exits(0, "do not determine pcie.latency"));
  EXPECT_EQ(json_file("d/results.json")["points"][1]["params"]["pcie.lanes"], "2");
}

TEST(Sweep, MarksSaturationInEveryOutputAndKeepsNamesAsText) {
  const Scratch scratch;
  save("s.toml", "schema = 1\n[[flow]]\nname = '''" + kAwkwardName +
                     "'''\nsrc = 0\ndst = 1\nop = 'write'\nsize = '4KiB'\ncount = 1000\n");
  const Finished finished = sim("sweep s.toml --vary rate=10Gbps,400Gbps --out d");
  EXPECT_THAT(finished.out, HasSubstr("saturated"));
  const Json points = json_file("d/results.json")["points"];
  EXPECT_EQ(points[0]["results"][0]["load"]["saturated"], false);
  EXPECT_EQ(points[1]["results"][0]["load"]["saturated"], true);
  EXPECT_EQ(points[0]["results"][0]["flow"], kAwkwardName);
  EXPECT_THAT(load("d/results.csv"), HasSubstr(R"(,"'=1+1 <img src=x> $(touch made))"));
  EXPECT_THAT(load("d/results.csv"), ::testing::ContainsRegex("[0-9],true,node"));
  EXPECT_THAT(load("d/report.html"), HasSubstr("<td>saturated</td>"));
  EXPECT_THAT(load("d/report.html"), Not(HasSubstr("<img")));
}

TEST(SlowSlurm, GivesTheSameRowsAndKeepsNamesAsText) {
  const Scratch scratch;
  save("it's $(touch made).toml",
       "schema = 1\n[[flow]]\nname = '''" + kAwkwardName +
           "'''\nsrc = 0\ndst = 1\nop = 'send'\nrate = '1MHz'\ncount = 200\n");
  setenv("NAME", kAwkwardName.c_str(), 1);
  const std::string arguments = "sweep it*.toml --vary size=64,4KiB --vary seed=1,2 ";
  ASSERT_THAT(sim(arguments + "--out local"), Succeeds());
  const Finished finished =
      shell("\"$SOURCE\"/tb/cli/with_slurm.sh \"$SIM\" " + arguments + "--slurm --out \"$NAME\"");
  ASSERT_THAT(finished, Exits(0, "Submitted Slurm job"));
  EXPECT_EQ(load(kAwkwardName + "/results.csv"), load("local/results.csv"));
  EXPECT_THAT(files_in(kAwkwardName + "/slurm"),
              ::testing::ElementsAre("0.log", "1.log", "2.log", "3.log", "job.sh"));
  EXPECT_THAT(files_in("."), Not(Contains("made")));
}

}  // namespace
}  // namespace pvrdma::sim
