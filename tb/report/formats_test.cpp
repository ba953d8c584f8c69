#include <gmock/gmock.h>

#include "sim/report/json.h"
#include "sim/report/table.h"
#include "sim/report/terminal.h"

namespace pvrdma::sim {
namespace {

TEST(Table, AlignsNumbersRightAndCountsCharactersNotBytes) {
  const Table table{{"name", "ns"}, {{"µ", "1.5"}, {"\x1b", "10.25"}}};
  EXPECT_EQ(table.text(),
            "name     ns\n"
            "µ       1.5\n"
            "\\x1b  10.25\n");
}

TEST(Table, CsvQuotesAndDisarmsFormulasButNotNumbers) {
  const Table table{{"a", "b", "c"}, {{"x,\"y\"", "=A1", "-1.5"}, {"@x", "-A1", ""}}};
  EXPECT_EQ(table.csv(), "a,b,c\n\"x,\"\"y\"\"\",'=A1,-1.5\n'@x,'-A1,\n");
}

TEST(StageBars, AreInProportionAndShadeTheQueueing) {
  const Result result{.latency_ns = Latency{.mean = 1300, .max = 1300},
                      .stages = {{"post", 100, 0}, {"wire", 1200, 100}}};
  const std::string bars = stage_bars(result);
  EXPECT_THAT(bars, ::testing::ContainsRegex("post +100.0 +7.7% +(█){3}\n"));
  EXPECT_THAT(bars, ::testing::ContainsRegex("wire +1200.0 +92.3% +100.0 +(░){3}(█){33}\n"));
}

TEST(Json, ReadsBackWhatItWrites) {
  Report report{.command = "x", .seed = UINT64_MAX};
  report.outcome.failure = Failure{"stall", "why", 1'000'001};
  report.outcome.params = {{"z", "1"}, {"a", "2"}};
  report.outcome.results.push_back({.workload = {{"mtu", std::uint64_t{4096}}, {"events", true}},
                                    .latency_ns = Latency{.p999 = 0.1 + 0.2},
                                    .counters = {{"n", 7}}});
  const Report read = report_from_json(to_json(report));
  EXPECT_EQ(read.seed, UINT64_MAX);
  EXPECT_THAT(*read.outcome.failure, ::testing::FieldsAre("stall", "why", 1'000'001));
  EXPECT_EQ(read.outcome.params, report.outcome.params);
  const Result& result = read.outcome.results.at(0);
  EXPECT_EQ(result.workload, report.outcome.results[0].workload);
  EXPECT_EQ(result.latency_ns->p999, 0.1 + 0.2);
  EXPECT_EQ(result.counters.at("n"), 7U);
  EXPECT_FALSE(result.bandwidth_gbps);
}

}  // namespace
}  // namespace pvrdma::sim
