// The model against hardware's published figures.

#include <gmock/gmock.h>

#include <cmath>
#include <regex>
#include <string>
#include <vector>

#include "tb/calibrate/compared.h"

namespace pvrdma::sim {
namespace {

std::vector<CsvRecord> check_preset(const std::string& preset, const std::string& system) {
  return records_from("calibrate --check " + kPublished + " --preset " + preset + " --system " +
                      system);
}

/// The percentage that follows these words in the README.
double readme_claim(const std::string& words) {
  const std::string readme = load(PVRDMA_SOURCE_DIR "/README.md");
  std::smatch found;
  EXPECT_TRUE(std::regex_search(readme, found, std::regex(words + " within ([0-9.]+)%"))) << words;
  return found.empty() ? NAN : std::stod(found[1]);
}

void expect_connectx3(const std::vector<CsvRecord>& points) {
  for (const char* test : {"write_lat", "send_lat", "read_lat"}) {
    const Errors errors(points, test);
    EXPECT_EQ(errors.count(), 23U) << test;
    EXPECT_LE(errors.mean(), 4) << test;
    EXPECT_LE(errors.worst(), readme_claim("SEND and READ latencies")) << test;
  }
  for (const char* test : {"write_bw", "send_bw", "read_bw"}) {
    const Errors errors(points, test, [](auto bytes) { return bytes >= 4096; });
    EXPECT_EQ(errors.count(), 12U) << test;
    EXPECT_LE(errors.worst(), readme_claim("bandwidths from 4 KiB up")) << test;
  }
}

TEST(Accuracy, Connectx5GivesItsOwnFiguresAndPredictsLoopback) {
  const auto points = check_preset("connectx5", "cx5-roce100 --system cx5-roce100-loop");
  for (const std::string test : {"write_lat", "send_lat", "read_lat", "atomic_lat"}) {
    EXPECT_LE(Errors(points, test).worst(), 5) << test;
    EXPECT_LE(Errors(points, test + " --loopback").worst(), 10) << test;
  }
  for (const char* test : {"write_bw", "send_bw", "atomic_bw"}) {
    EXPECT_LE(Errors(points, test).worst(), 5) << test;
  }
}

TEST(Accuracy, Connectx5NeedsNoFlagsAndLosesADmaReadWithoutInlining) {
  const double usual = figure_from("run write_lat -n 20 --preset connectx5", "p50_ns");
  EXPECT_NEAR(usual, 1260, 0.05 * 1260);
  for (const std::string off : {"-I 0", "--set option.inline=off"}) {
    EXPECT_NEAR(figure_from("run write_lat -n 20 --preset connectx5 " + off, "p50_ns") - usual, 390,
                0.2 * 390);
  }
}

TEST(Accuracy, TheDmaEngineAloneGivesPcieBench) {
  const auto points = check_preset("pcie-hsw", "pcie-hsw");
  const auto whole = [](std::uint64_t bytes) { return bytes % 256 == 0; };
  EXPECT_LE(Errors(points, "dma_lat").worst(), 5);
  EXPECT_LE(Errors(points, "dma_bw --direction write", whole).worst(), 5);
  EXPECT_LE(Errors(points, "dma_bw", whole).worst(), 10);
}

TEST(Accuracy, TheDefaultIsAPredictionThatFillsTheWireOrANarrowBus) {
  const CsvRecord result = records_from("run write_bw -n 200").at(0);
  EXPECT_EQ(result.at("prediction"), "true");
  EXPECT_GT(std::stod(result.at("bandwidth_gbps")), 95);
  EXPECT_NEAR(
      figure_from("run write_bw -n 200 --set pcie.gen=3 --set pcie.lanes=8", "bandwidth_gbps"), 55,
      2);
}

TEST(Accuracy, Connectx3GivesItsCurves) { expect_connectx3(check_preset("connectx3", "cx3-ib40")); }

TEST(SlowAccuracy, AFitToWritesWithNothingPinnedPredictsSendsAndReads) {
  const Scratch scratch;
  auto points = records_from("calibrate " + kPublished + " --system cx3-ib40 --out p.toml");
  for (CsvRecord& point : points) {
    std::string& test = point.at("test");
    test = test.substr(0, test.find(" --host_cost"));
    const bool sets_host = (test == "send_bw" || test == "read_bw") && point.at("bytes") == "64";
    const char* other = sets_host ? "host" : "predicted";
    const bool given =
        test.starts_with("write") || (test.ends_with("lat") && point.at("bytes") == "2");
    EXPECT_EQ(point.at("role"), given ? "fitted" : other);
  }
  expect_connectx3(points);
}

}  // namespace
}  // namespace pvrdma::sim
