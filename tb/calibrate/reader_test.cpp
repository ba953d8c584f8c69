#include <gmock/gmock.h>

#include <regex>
#include <string>
#include <utility>
#include <vector>

#include "sim/calibrate/measurements.h"
#include "tb/calibrate/pasted.h"
#include "tb/calibrate/read_text.h"
#include "tb/study/refused.h"

namespace pvrdma::sim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Curve only_curve(const std::string& text) {
  const Measurements all = read_text(text);
  EXPECT_EQ(all.curves.size(), 1U);
  return all.curves.at(0);
}

// 4096 MiB/s of 1 MiB messages is one every 1/4096 s.
const std::string kMebibyteRow = " 1048576    5000      4100.00      4096.00\t\t   0.004096\n";
constexpr double kMebibyteNs = 1e9 / 4096;

TEST(PerftestReader, TakesTheFlagsFromTheBanner) {
  const Curve curve = only_curve(
      PastedBanner{.title = "Send Bidirectional BW Test",
                   .connection = "UD",
                   .link = "Ethernet",
                   .mtu = 1024,
                   .more = " TX depth        : 64\n Post List       : 4\n Recv Post List  : 8\n"
                           " RX depth        : 256\n CQ Moderation   : 2\n"
                           " Max inline data : 60[B]\n Test with events. Using hca0_comp0\n"}
          .text() +
      kBandwidthHeader + " 512  1000  0.00  488.28  1.000000\n");
  const TestSpec& test = curve.test;
  EXPECT_EQ(test.name, "send_bw");
  EXPECT_EQ(test.transport, Transport::ud);
  EXPECT_EQ(curve.framing, Framing::roce);
  EXPECT_EQ(curve.device, "hca0");
  EXPECT_THAT((std::vector{test.mtu, test.tx_depth, test.post_list, test.rx_depth, test.cq_mod,
                           test.inline_size}),
              ElementsAre(1024, 64, 4, 256, 2, 60));
  EXPECT_TRUE(test.bidirectional && test.events && !test.loopback);
  EXPECT_THAT(curve.samples, ElementsAre(takes(512, 1000)));
}

TEST(PerftestReader, FindsSeveralTestsAmongPromptsMarkdownAndWarnings) {
  const std::string text =
      "# Results\n\n## Send BW Test\nIt gave 2 1000 runs.\n```\nuser@a:~$ ib_write_bw -a b\n" +
      PastedBanner{}.text() + kBandwidthHeader + " 2   5000   9.60   9.54   5.000000\n" +
      "Conflicting CPU frequency values detected: 1200.000000 != 2400.000000. CPU Frequency is "
      "not max.\n" +
      kMebibyteRow + kRule + "```\n 1 0 8123 2 0 0 0 5\n$ ib_read_lat b\n" +
      pasted_latency("RDMA_Read Latency Test", " 2   1000   1.90   9.00   1.99\n");
  for (const std::string& variant : {text, std::regex_replace(text, std::regex("\n"), "\r\n"),
                                     std::regex_replace(text, std::regex("  +"), "\t"),
                                     std::regex_replace(text, std::regex("\n"), "\n> "),
                                     std::regex_replace(text, std::regex("\n"), "\n[node-a] ")}) {
    const Measurements all = read_text(variant);
    ASSERT_EQ(all.curves.size(), 2U) << variant;
    EXPECT_THAT(all.curves[0].samples, ElementsAre(takes(2, 200), takes(1 << 20, kMebibyteNs)));
    EXPECT_EQ(all.curves[1].test.name, "read_lat");
    EXPECT_THAT(all.curves[1].samples, ElementsAre(takes(2, 1990)));
  }
}

TEST(PerftestReader, TakesTheMedianOfEachLatencyTableOrElseTheMean) {
  const std::string banner = PastedBanner{.title = "Atomic CMP_AND_SWAP Latency Test"}.text();
  for (const std::string& table :
       {kOldLatencyHeader + " 8  1000  1.10  9.00  1.25\n",
        std::string(
            " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    "
            "t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n"
            " 8  1000  1.10  9.00  1.25\t 1.31\t 0.20\t 2.00\t 9.00\n"),
        std::string(" #bytes        #iterations       t_avg[usec]    tps average\n"
                    " 8             2400000            1.25           400000.00\n")}) {
    const Curve curve = only_curve(banner + table);
    EXPECT_EQ(curve.test.atomic, AtomicKind::compare_swap);
    EXPECT_THAT(curve.samples, ElementsAre(takes(8, 1250)));
  }
}

TEST(PerftestReader, KnowsEveryUnitOfBandwidth) {
  for (const auto& [unit, figure] :
       {std::pair{"MB/sec", "4096.00"}, {"MiB/sec", "4096.00"}, {"Gb/sec", "34.36"}}) {
    const std::string table = fmt::format(
        " #bytes #iterations BW peak[{0}] BW average[{0}]\n 1048576 5000 0.00 {1}\n", unit, figure);
    EXPECT_THAT(only_curve(PastedBanner{}.text() + table).samples,
                ElementsAre(takes(1 << 20, kMebibyteNs)));
  }
}

TEST(PerftestReader, ReadsJsonWithAndWithoutQuotes) {
  const std::string json =
      "{\n\"test_info\": {\n\"test\": \"RDMA_Write_BW_Test\",\n\"Connection_type\": \"RC\",\n"
      "\"TX_depth\": 32,\n\"Mtu\": 4096,\n\"Link_type\": \"IB\"\n},\n\"results\": {\n"
      "\"MsgSize\": 1048576,\n\"n_iterations\": 5000,\n\"BW_peak\": 35.00,\n"
      "\"BW_average\": 34.36,\n\"MsgRate\": 0.004096\n}\n}\n";
  for (const char* dropped : {"^$", "\"", "\n"}) {
    const Curve curve = only_curve(std::regex_replace(json, std::regex(dropped), ""));
    EXPECT_EQ(curve.test.name, "write_bw");
    EXPECT_EQ(curve.test.tx_depth, 32U);
    EXPECT_THAT(curve.samples, ElementsAre(takes(1 << 20, kMebibyteNs)));
  }
  EXPECT_THAT(only_curve("{test_info: {test: Send_Latency_Test, Mtu: 1024}, results: {MsgSize: 2, "
                         "n_iterations: 9, t_min: 1.0, t_typical: 1.25, t_avg: 1.5}}")
                  .samples,
              ElementsAre(takes(2, 1250)));
}

TEST(PerftestReader, PrefersTheClientsCopyAndTakesTheMedianOfRepeats) {
  const auto run = [](const char* depth, const char* rate) {
    return PastedBanner{.title = "Send BW Test", .more = depth}.text() + kBandwidthHeader +
           fmt::format(" 2 1000 0.00 0.00 {}\n", rate) + kRule;
  };
  const Curve curve = only_curve("* Waiting for client to connect... *\n" +
                                 run(" RX depth : 99\n", "9.0") + run(" TX depth : 64\n", "3.9") +
                                 run(" TX depth : 64\n", "4.2") + run(" TX depth : 64\n", "4.0"));
  EXPECT_EQ(curve.test.rx_depth, 99U);
  EXPECT_EQ(curve.test.tx_depth, 64U);
  EXPECT_THAT(curve.samples, ElementsAre(takes(2, 250)));

  const Measurements two = read_text(run(" TX depth : 1\n", "1.0") + run(" TX depth : 2\n", "2.0"));
  ASSERT_EQ(two.curves.size(), 2U);
  EXPECT_EQ(label_of(two.curves[1], two.curves), "send_bw -t 2");
}

TEST(PerftestReader, SeesLoopbackInTheAddresses) {
  const std::string table = kBandwidthHeader + kMebibyteRow;
  EXPECT_TRUE(only_curve(PastedBanner{.remote_lid = "0x04"}.text() + table).test.loopback);
}

TEST(PerftestReader, LeavesOutWhatTheModelCannotRunAndSaysSo) {
  const std::string table = kBandwidthHeader + " 2 1000 0.00 0.00 0.000000\n" + kMebibyteRow;
  const Measurements all =
      read_text(PastedBanner{.connection = "XRC"}.text() + table + PastedBanner{}.text() + table);
  EXPECT_THAT(all.curves.at(0).samples, ElementsAre(takes(1 << 20, kMebibyteNs)));
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("size 2 is left"), HasSubstr("only RC and UD")));
}

TEST(PerftestReader, NamesTheCauseAndTheWayOut) {
  const std::string banner = PastedBanner{}.text();
  const std::string other = PastedBanner{.title = "RDMA_Read BW Test"}.text();
  const std::string& header = kBandwidthHeader;
  const std::string small = " 2 5000 9.60 9.54 5.000000\n";
  const std::string& large = kMebibyteRow;
  const std::vector<std::pair<std::string, std::string>> cases{
      {header + small, "in.txt:1: a table with no banner"},
      {"## RDMA_Write BW Test\n" + header + small, "paste all that perftest printed"},
      {banner + header + small + kRule + header + small, "no banner"},
      {banner + other + header + header + small, "interleaved; send each"},
      {banner + header + other + header + small + small, "interleaved"},
      {banner + header + small + small + large, "interleaved"},
      {banner + header + large + small, "interleaved"},
      {banner + " Mtu : 1024[B]\n" + header + small, "interleaved"},
      {banner + kOldLatencyHeader + small, "interleaved"},
      {banner + header + " 2 5000 9.60\n", "cut or wrapped"},
      {banner + header + " 2 5000 9,60 9,54 5,000000\n", "columns of its header"},
      {banner + header + " 2 5000 9.60 n/a 5.0\n", "'n/a' is not a number"},
      {banner + header + small + PastedBanner{.link = "Ethernet"}.text() + header + small,
       "calibrate each by itself"},
      {banner + header, "there is no table"},
      {"", "there is no table"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(refusal_of([&] { read_text(refused.first); }), HasSubstr(refused.second))
        << refused.first;
  }
}

const std::string kCsvHeader = "system,test,transport,bytes,metric,value,unit\n";

TEST(CsvReader, TakesTheChosenSystems) {
  const std::string csv = kCsvHeader +
                          "a,ib_write_bw,RC/IB,1048576,bw_avg,4096,MiB/s\n"
                          "a,ib_write_bw,RC/IB,2,msg_rate,5,Mpps\n"
                          "a-loop,ib_read_lat,RC/IB,2,t_typical,1.5,us\n"
                          "b,bw_dma_wr,PCIe,256,bw_avg,64,Gb/s\n";
  const Measurements a = read_text(csv, {"a", "a-loop"});
  ASSERT_EQ(a.curves.size(), 2U);
  EXPECT_EQ(a.curves[0].framing, Framing::infiniband);
  EXPECT_THAT(a.curves[0].samples, ElementsAre(takes(2, 200), takes(1 << 20, kMebibyteNs)));
  EXPECT_TRUE(a.curves[1].test.loopback);
  EXPECT_THAT(a.curves[1].samples, ElementsAre(takes(2, 1500)));
  const Curve dma = read_text(csv, {"b"}).curves.at(0);
  EXPECT_EQ(dma.test.direction, DmaDirection::write);
  EXPECT_THAT(dma.samples, ElementsAre(takes(256, 32)));
  EXPECT_THAT(refusal_of([&] { read_text(csv); }), HasSubstr("--system from a, a-loop, b"));
  EXPECT_THAT(refusal_of([&] { read_text(csv, {"a-lop"}); }), HasSubstr("mean 'a-loop'"));
}

TEST(CsvReader, AQuotedCellMayHoldLineBreaks) {
  const std::string csv =
      "The 19\" rack\nTest;Bytes;Metric;Value;Unit;Note\n"
      "write_lat;2;t_typical;1.5;us;\"first\nwrite_lat;4;t_typical;9;us;second\"\n"
      "# a 5\" remark\nwrite_lat;8;t_typical;2;us;\n";
  EXPECT_THAT(read_text(csv).curves.at(0).samples, ElementsAre(takes(2, 1500), takes(8, 2000)));
  EXPECT_THAT(refusal_of([&] { read_text(csv + "write_lat;0;t_typical;2;us\n"); }),
              HasSubstr("in.txt:7: bytes"));
}

TEST(CsvReader, NamesTheLineAndTheCell) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,write_lta,RC,2,t_typical,1,us", "in.txt:2: unknown test"},
      {"a,write_lat,UC,2,t_typical,1,us", "transport 'UC'"},
      {"a,write_lat,RC,0,t_typical,1,us", "bytes must be"},
      {"a,write_lat,RC,2,bw_avg,1,us", "metric 'bw_avg'"},
      {"a,write_lat,RC,2,t_typical,nan,us", "value 'nan'"},
      {"a,write_lat,RC,2,t_typical,1,25,us", "more cells"},
      {"a,write_lat,RC,2,t_typical,1,", "unit ''"},
      {"a,write_bw,RC,2,bw_avg,1,GB/s", "unit 'GB/s'"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(refusal_of([&] { read_text(kCsvHeader + refused.first); }),
                HasSubstr(refused.second));
  }
  EXPECT_THAT(refusal_of([] { read_text("test,bytes,metric,value\n"); }), HasSubstr("'unit'"));
}

}  // namespace
}  // namespace pvrdma::sim
