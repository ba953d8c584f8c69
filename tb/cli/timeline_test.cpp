// The timeline, against the description of the Trace Event format and against arithmetic.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tb/cli/json_output.h"
#include "tb/cli/program.h"
#include "tb/cli/scratch.h"

namespace pvrdma::sim {
namespace {

Json timeline_of(const std::string& command) {
  const Scratch scratch;
  EXPECT_THAT(sim(command + " --timeline t.json"), Succeeds());
  return json_file("t.json")["traceEvents"];
}

/// Each process by its name.
std::map<std::string, int> processes_of(const Json& events) {
  std::map<std::string, int> processes;
  for (const Json& event : events) {
    if (event["name"] == "process_name") processes[event["args"]["name"]] = event["pid"];
  }
  return processes;
}

TEST(Timeline, KeepsTheRulesOfTheTraceEventFormat) {
  const Json events = timeline_of("run send_bw -b -e -s 64 -n 300");
  const std::map<std::string, std::vector<std::string>> needed{
      {"M", {"args"}}, {"X", {"ts", "dur", "cat"}}, {"i", {"ts", "s"}}, {"C", {"ts", "args"}}};
  std::set<std::string> phases;
  std::set<int> processes;
  std::map<int, int> process_of_thread;
  for (const Json& event : events) {
    phases.insert(event["ph"].get<std::string>());
    for (const std::string& key : needed.at(event["ph"])) ASSERT_TRUE(event.contains(key)) << event;
    if (event["name"] == "process_name") processes.insert(event["pid"].get<int>());
    if (event["name"] == "thread_name") {
      ASSERT_TRUE(process_of_thread.emplace(event["tid"], event["pid"]).second) << event;
    }
  }
  EXPECT_EQ(phases.size(), needed.size());

  std::map<int, std::vector<long>> open_ends;
  for (const Json& event : events) {
    ASSERT_TRUE(processes.contains(event["pid"])) << event;
    if (event["ph"] == "C") {
      ASSERT_TRUE(std::ranges::all_of(event["args"], &Json::is_number)) << event;
    }
    if (event["ph"] != "X" && event["ph"] != "i") continue;
    ASSERT_EQ(process_of_thread[event["tid"]], event["pid"]) << event;
    if (event["ph"] != "X") continue;
    // The complete events of a thread must nest.
    const long start = std::lround(event["ts"].get<double>() * 1000);
    const long end = start + std::lround(event["dur"].get<double>() * 1000);
    std::vector<long>& ends = open_ends[event["tid"]];
    while (!ends.empty() && ends.back() <= start) ends.pop_back();
    ASSERT_EQ(ends.size(), event["cat"] == "stage" ? 1 : 0) << event;
    ASSERT_TRUE(ends.empty() || end <= ends.back()) << event;
    ends.push_back(end);
  }
}

class TimelineOfASlice : public testing::TestWithParam<std::string> {};

TEST_P(TimelineOfASlice, HasEachStepInsideItsRequestAndQueuesThatEmpty) {
  const Json events = timeline_of("run read_lat -n 10 --warmup 0 --slice " + GetParam());
  const int slice = processes_of(events).at("node.0 slice");
  std::vector<std::pair<double, double>> requests;
  std::vector<double> entries;
  std::vector<int> depths;
  for (const Json& event : events) {
    if (event.value("cat", "") == "request")
      requests.emplace_back(event["ts"], event["ts"].get<double>() + event["dur"].get<double>());
    if (event["pid"] != slice) continue;
    if (event["ph"] == "i" && event["name"] == "cqe") entries.push_back(event["ts"]);
    if (event["name"] == "completion queue") depths.push_back(event["args"]["depth"]);
  }
  ASSERT_EQ(requests.size(), 10);
  ASSERT_EQ(entries.size(), 10);
  ASSERT_EQ(depths.size(), 20);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    EXPECT_THAT(entries[i],
                testing::AllOf(testing::Gt(requests[i].first), testing::Lt(requests[i].second)));
    EXPECT_EQ(depths[2 * i], 1);
    EXPECT_EQ(depths[2 * i + 1], 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Slices, TimelineOfASlice, testing::Values("tlm", "rtl"));

}  // namespace
}  // namespace pvrdma::sim
