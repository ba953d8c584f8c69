// Today's program on what a release accepted and wrote.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <regex>

#include "sim/report/json.h"
#include "tb/cli/csv_cells.h"
#include "tb/cli/json_output.h"
#include "tb/compat/losses.h"
#include "tb/compat/release.h"

namespace pvrdma::sim {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Released : public ReleaseTest {
 protected:
  void expect_no_loss_in(const std::string& name) const {
    const auto losses = name.ends_with(".json") ? json_losses : csv_losses;
    EXPECT_THAT(losses(load(frozen(name)), load(name)), IsEmpty()) << name;
  }
};

/// Each file in a sweep's points/, by the command that it answers.
std::map<std::string, std::string> points_in(const std::string& folder) {
  std::map<std::string, std::string> paths;
  for (const auto& file : std::filesystem::directory_iterator(folder + "/points")) {
    paths[json_file(file.path()).at("command")] = file.path();
  }
  return paths;
}

/// Each choice of a parameter, or both ends of its range.
std::vector<std::string> values_in(const std::string& range) {
  std::smatch ends;
  if (std::regex_match(range, ends, std::regex("(.+) to ([^,]+).*"))) return {ends[1], ends[2]};
  return csv_cells(range);
}

TEST_P(Released, FilesOpenAndOutputsKeepTheirKeysColumnsAndRows) {
  std::filesystem::remove_all("results");
  // The sweep runs in the folder that the release left.
  for (const char* name : {"sweep/results.json", "sweep/results.csv"})
    std::filesystem::remove(name);
  ASSERT_THAT(shell("sh -ex commands.sh >/dev/null"), Succeeds());
  ASSERT_FALSE(files_in(frozen("results")).empty());
  for (const std::string& name : files_in(frozen("results"))) expect_no_loss_in("results/" + name);
  expect_no_loss_in("sweep/results.json");
  expect_no_loss_in("sweep/results.csv");
}

TEST_P(Released, ResultsAreReadBackWhole) {
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(".")) {
    if (file.path().extension() != ".json" || !json_file(file.path()).contains("results")) continue;
    ++count;
    // Reading fails if it insists on a key that came after the release.
    const Json again = Json::parse(to_json(report_from_json(load(file.path()))));
    for (const Json& change : Json::diff(json_file(file.path()), again)) {
      EXPECT_TRUE(change.at("op") == "add" || change.at("path") == "/version")
          << file.path() << ": " << change;
    }
  }
  EXPECT_GT(count, 0);
}

TEST_P(Released, ASweepsPointsAreCollectedWithTheirFigures) {
  const Json released = json_file("sweep/results.json");
  const std::string command = released.at("command");
  const std::string arguments = command.substr(command.find(' '));
  std::filesystem::remove_all("sweep");
  ASSERT_THAT(sim(arguments), Succeeds());
  // A point's name holds a hash of the program, so the released ones take today's names.
  const auto names = points_in("sweep");
  for (const auto& [point, path] : points_in(frozen("sweep"))) save(names.at(point), load(path));

  const Json& points = released.at("points");
  EXPECT_THAT(sim(arguments).out, HasSubstr(fmt::format("{0} points, {0} reused", points.size())));
  for (const Json& change : Json::diff(points, json_file("sweep/results.json").at("points"))) {
    EXPECT_EQ(change.at("op"), "add") << change;
  }
}

TEST_P(Released, FlagsAreTaken) {
  // The first flag that a command does not know is the one that it names, and nothing runs.
  for (const std::string& line : lines_in("flags.txt")) {
    EXPECT_THAT(sim(line + " --no-such-flag --no-such-flag"), Exits(2, "'--no-such-flag'")) << line;
  }
}

TEST_P(Released, ParametersTakeTheirRangesAndChoices) {
  for (const std::string& line : lines_in("results/params.csv")) {
    const std::vector<std::string> cells = csv_cells(line);
    if (cells.at(0) == "name") continue;
    for (const std::string& value : values_in(cells.at(3))) {
      EXPECT_THAT(sim(fmt::format("params --set {}={}", cells[0], value)), Succeeds());
    }
  }
}

TEST_P(Released, ExamplesKeepTheirNames) {
  for (const std::filesystem::path file : files_in("examples")) {
    if (file.extension() != ".toml") continue;
    EXPECT_THAT(sim("run " + file.stem().string() + " --set nodes=0"), Exits(2, "nodes, not 0"));
  }
}

INSTANTIATE_TEST_SUITE_P(Compat, Released, kReleases);

}  // namespace
}  // namespace pvrdma::sim
