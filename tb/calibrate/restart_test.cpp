// Data that the likeliest hardware cannot explain.

#include <gmock/gmock.h>

#include <string>

#include "tb/calibrate/known_machine.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kFarFromUsual = "\"$SOURCE\"/tb/calibrate/unusual/";
const std::string kRowsHeader = "test,bytes,metric,value,unit,mtu,inline\n";

void expect_fit_within(double percent, const std::string& arguments) {
  const auto points = records_from("calibrate --out p.toml " + arguments);
  EXPECT_FALSE(points.empty());
  for (const CsvRecord& point : points) {
    EXPECT_NEAR(std::stod(point.at("error_percent")), 0, percent)
        << arguments << ": " << point.at("test") << " of " << point.at("bytes");
  }
  EXPECT_THAT(load("p.toml"), Not(HasSubstr("Warning")));
}

void expect_rows_within(double percent, const std::string& rows, const std::string& pins = "") {
  const Scratch scratch;
  expect_fit_within(percent, save("m.csv", kRowsHeader + rows) + " " + pins);
}

TEST(Restart, ReachesALatencyOf50Microseconds) {
  const Scratch scratch;
  expect_fit_within(1, kFarFromUsual + "latency-50us.txt");
  EXPECT_NEAR(figure_from("run send_lat -n 1001 -I 0 --preset p.toml", "p50_ns"), 50000, 500);
}

TEST(SlowRestart, ReachesAnyLongLatencyWhereverThePinsAllow) {
  expect_rows_within(1, "write_lat,2,t_typical,12,us,1024,0\n");
  expect_rows_within(1, "read_lat,2,t_typical,8,ms,1024,\n");
  expect_rows_within(1, "send_lat,2,t_typical,80,us,1024,0\n", "--set link.delay=10ns");
  expect_rows_within(1, "dma_lat,64,t_median,30,us,,\n");
}

TEST(SlowRestart, ReachesASlowBusBehindAFastLink) {
  const Scratch scratch;
  for (const char* row :
       {"write_bw,65536,bw_avg,3.2,Gb/s,4096,0\n", "dma_bw,4096,bw_avg,3,Gb/s,,\n"}) {
    expect_fit_within(1, save("m.csv", kRowsHeader + row) + " --set link.rate=100Gbps");
    EXPECT_THAT(load("p.toml"), HasSubstr("pcie.lanes = \"1\""));
  }
}

TEST(Restart, WarnsOfThePointsThatNoStartReaches) {
  const Scratch scratch;
  save("m.csv",
       "test,bytes,metric,value,unit\ndma_lat,4,t_median,600,ns\n"
       "dma_lat,8,t_median,1800,ns\ndma_lat,16,t_median,603,ns\n");
  const std::string warning = "from dma_lat at 8 bytes (-67%)";
  const Finished finished = sim("calibrate m.csv --out p.toml --html p.html");
  EXPECT_THAT(finished, Exits(0, warning + "\n"));
  EXPECT_THAT(load("p.toml"), HasSubstr(warning));
  EXPECT_THAT(load("p.html"), HasSubstr(warning));
  EXPECT_EQ(sim("calibrate m.csv --check").err, "");
}

TEST(SlowRestart, ReachesBothWaysOf400GbpsWithMessagesOf8MiB) {
  const Scratch scratch;
  expect_fit_within(2, kFarFromUsual + "400g-bidirectional-8mib.txt");
  EXPECT_NEAR(figure_from("run write_bw -b -q 2 -s 8MiB -n 20 --preset p.toml", "bandwidth_gbps"),
              779, 0.02 * 779);
  EXPECT_THAT(load("p.toml"), AllOf(HasSubstr("dma.tlb_entries"), Not(HasSubstr("qp.cache"))));
}

TEST(SlowRestart, ReachesALinkOf800Gbps) {
  expect_rows_within(
      2,
      "write_bw,65536,bw_avg,770,Gb/s,4096,0\nread_bw,1048576,bw_avg,770,Gb/s,4096,\n"
      "write_lat,2,t_typical,2.9,us,4096,0\n");
}

TEST(LongRestart, RecoversTheCurvesOfALongCable) {
  expect_recovery({.flags = "--preset connectx5 --set switch.hops=0 --set link.delay=200us",
                   .banner = {.link = "Ethernet", .mtu = 1024},
                   .inline_size = 220,
                   .sizes = {2, 1024, 16384, 262144},
                   .percent = 3});
}

TEST(LongRestart, RecoversTheCurvesOfASlowBus) {
  expect_recovery({.flags = "--preset connectx5 --set pcie.gen=2 --set pcie.lanes=2",
                   .banner = {.link = "Ethernet", .mtu = 1024},
                   .inline_size = 220,
                   .sizes = {2, 1024, 16384, 262144},
                   .percent = 3});
}

}  // namespace
}  // namespace pvrdma::sim
