// What perftest's output means, where its table alone would mislead.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tb/calibrate/pasted.h"
#include "tb/calibrate/read_text.h"
#include "tb/study/refused.h"

namespace pvrdma::sim {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using TextsAndCauses = std::vector<std::pair<std::string, std::string>>;

std::string transcript(const std::string& name) {
  return load(PVRDMA_SOURCE_DIR "/tb/calibrate/transcripts/" + name + ".txt");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// Of every sample: Gb/s, or a latency in us.
std::vector<double> figures_in(const Measurements& all) {
  std::vector<double> figures;
  for (const Curve& curve : all.curves) {
    for (const Sample& sample : curve.samples) {
      figures.push_back(curve.is_latency() ? sample.ns / 1000 : sample.gbps());
    }
  }
  return figures;
}

auto about(double figure) { return testing::DoubleNear(figure, figure * 1e-3); }

const std::string kGigabitHeader =
    " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n";

std::string row_at(double gbps, int bytes = 65536) {
  return fmt::format(" {} 5000 0.00 {:.2f} {:.6f}\n", bytes, gbps, gbps * 125 / bytes);
}

std::string client_at(double gbps, const std::string& more = "") {
  return PastedBanner{.more = " TX depth : 128\n" + more}.text() + kGigabitHeader + row_at(gbps) +
         kRule;
}

/// Its addresses are those of client_at(), exchanged.
std::string server_at(double gbps) {
  const std::string banner =
      replaced(replaced(PastedBanner{}.text(), "remote address", "local  address"), "local address",
               "remote address");
  return banner + kGigabitHeader + row_at(gbps) + kRule;
}

TEST(Transcript, AGpuRunIsNoRepeatOfAHostRun) {
  const Measurements all = read_text(transcript("host-and-gpu-runs-merged"));
  EXPECT_THAT(figures_in(all), ElementsAre(about(192)));
  EXPECT_THAT(all.warnings, ElementsAre(AllOf(HasSubstr("in.txt:27"), HasSubstr("--use_cuda"))));
}

TEST(Transcript, TheServersMarkOfRdmaCmIsNotTheClients) {
  const Measurements all = read_text(transcript("rdma-cm-server-mark"));
  EXPECT_THAT(figures_in(all), ElementsAre(about(90)));
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("80 Gb/s on the server")));
}

TEST(Transcript, LoopbackNeedsTheSameRealAddressAtBothEnds) {
  const std::string text = transcript("loopback-lid-without-decimal-digit");
  EXPECT_TRUE(read_text(text).curves.at(0).test.loopback);
  EXPECT_FALSE(
      read_text(replaced(text, "remote address", "local address")).curves.at(0).test.loopback);
  const auto is_loopback = [](const std::string& host) {
    const std::string gid =
        " LID 0000 QPN 0x01\n GID: 00:00:00:00:00:00:00:00:00:00:255:255:" + host;
    return read_text(
               fmt::format("Send Latency Test\nMtu : 1024\nlocal address:{0}\nremote address:{0}\n",
                           gid) +
               kOldLatencyHeader + " 2 1000 1.00 2.00 1.10\n")
        .curves.at(0)
        .test.loopback;
  };
  EXPECT_TRUE(is_loopback("192:00:02:01"));
  for (const char* blanked : {"192:00:**:**", "192:00:xx:xx", "00:00:00:00"}) {
    EXPECT_FALSE(is_loopback(blanked)) << blanked;
  }
}

TEST(Transcript, ARowCutInItsRateGivesItsBandwidth) {
  const Measurements all = read_text(transcript("cut-row"));
  EXPECT_THAT(figures_in(all).back(), about(93.96));
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("cut short")));
}

TEST(Transcript, ARowCutAnywhereIsRightOrIsNamed) {
  const std::string json =
      "{\n\"test\": \"RDMA_Write_BW_Test\",\n\"Mtu\": 4096,\n\"Number_of_qps\": 1,\n\"Link_type\": "
      "\"IB\",\n"
      "\"results\": {\n\"MsgSize\": 4096,\n\"n_iterations\": 200,\n";
  struct Case {
    std::string head;
    std::string row;
    double figure = 0;
  };
  for (const Case& one :
       std::vector<Case>{{PastedBanner{}.text() + kBandwidthHeader,
                          " 4096 200 11290.55 11201.33 2.867540", 93.96},
                         {PastedBanner{.title = "Send Latency Test"}.text() + kOldLatencyHeader,
                          " 2 1000 1.21 30.10 12.95", 12.95},
                         {json, "\"BW_average\": 93.96,\n\"MsgRate\": 2.867540\n}", 93.96}}) {
    for (std::size_t length = 0; length <= one.row.size(); ++length) {
      const std::string text = one.head + one.row.substr(0, length);
      try {
        EXPECT_THAT(figures_in(read_text(text)), ElementsAre(about(one.figure))) << text;
      } catch (const InputError&) {
        EXPECT_LT(length, one.row.size());
      }
    }
  }
}

TEST(Transcript, WhatTheModelCannotRunIsRefusedWithItsCause) {
  const std::string cycles = transcript("latency-in-cycles");
  for (const auto& refused : TextsAndCauses{
           {transcript("dual-port-as-one-link"), "dual-port"},
           {cycles, "in cycles"},
           {replaced(cycles, "-F -C", "-FC"), "in cycles"},
           {replaced(cycles, "-F", "<server ip>"), "in cycles"},
           {replaced(cycles, "-C", "\\\n  --report-cy 2>&1 | tee log"), "in cycles"},
           {replaced(replaced(transcript("latency-histogram"), "usec\n1", "cycles\n1"), "-H", ""),
            "in cycles"},
           {transcript("old-banner-qps"), "layout of 2010"},
           {transcript("old-banner-infiniband"), "layout of 2010"},
           {replaced(client_at(9), "BW Test", "BW Multicast Test"), "multicast"},
           {replaced(client_at(9), "Write BW", "Write_imm BW"), "immediate"},
           {client_at(9, " Use ROCm memory : ON\n"), "GPU"},
           {client_at(9, "\"cuda_device\": 0,\n"), "GPU"},
           {client_at(9, " Number of data encryption keys  : 1\n"), "encryption"},
           {"initializing CUDA\n" + client_at(9), "GPU"},
           {client_at(9) + "deallocating GPU buffer 00007f00\n", "GPU"},
           {" Setting burst size to tx depth = 128\n" + client_at(9), "rate limiter"},
           {"$ sudo numactl -N0 ./ib_write_bw --rate_limit 9 b\n" + client_at(9), "--rate_limit"},
           {"Run `ib_write_bw \u2013odp b`:\n" + client_at(9), "--odp"},
           {"$ ib_write_bw --use_cuda=0 &\n$ ib_write_bw b\n" + client_at(9), "--use_cuda"},
           {"for v in write; do\n  ib_${v}_bw --odp $HOST\ndone\n" + client_at(9) + client_at(9),
            "--odp"},
           {"ib_write_bw -b --report-both --out_json b\n{test: RDMA_Write_Bidirectional_BW_Test, "
            "Mtu: 1024,"
            " results: {MsgSize: 125, BW_average: 1.00, MsgRate: 1.000000}}",
            "one of the two"}}) {
    EXPECT_THAT(refusal_of([&] { read_text(refused.first); }), HasSubstr(refused.second))
        << refused.first;
  }
}

TEST(Transcript, WhatMayMoveAFigureIsNamed) {
  for (const auto& [text, cause] : TextsAndCauses{
           {replaced(client_at(9), "SRQ      : OFF", "SRQ      : ON"), "SRQ"},
           {replaced(client_at(9), "Transport type : IB", "Transport type : IW"), "iWARP"},
           {client_at(9, " Recv Post List : 8\n"), "Recv Post List"},
           {client_at(9, " Max inline data : 1000[B]\n"), "limit of 944"},
           {client_at(9, " Warp drive : ON\n"), "Warp drive"},
           {"$ ib_write_bw --use_hugepages b\n" + client_at(9), "--use_hugepages"},
           {"$ ib_write_bw --warp_drive b\n" + client_at(9), "--warp_drive"},
           {client_at(9) + "That was ib_write_bw --use_cuda=0\n", "--use_cuda"},
           {client_at(9) + row_at(9, 131072), "below the end"},
           {"ib_write_bw b >1 2>&1 &\nib_write_bw -p 2 b\n" + client_at(9) + client_at(9),
            "beside another"},
           {replaced(client_at(9), "9.00", "7.00"), "disagree"},
           {client_at(9) + PastedBanner{.more = " TX depth : 1\n"}.text(), "no size with a figure"},
           {replaced(transcript("latency-in-cycles"), "-C", ""), "look like cycles"}}) {
    EXPECT_THAT(read_text(text).warnings, ElementsAre(HasSubstr(cause))) << text;
  }
}

TEST(Transcript, HistogramsDirectionsAndGluedColumnsAreRead) {
  const std::string histogram = transcript("latency-histogram");
  for (const auto& [text, figure] :
       {std::pair{histogram, 1.25},
        {replaced(histogram, "#, usec\n", "#, usec\n1, 3.1\n#, usec\n"), 1.25},
        {transcript("report-both"), 190},
        {transcript("glued-columns"), 720}}) {
    const Measurements all = read_text(text);
    EXPECT_THAT(figures_in(all), ElementsAre(about(figure))) << text;
    EXPECT_THAT(all.warnings, IsEmpty()) << text;
  }
  EXPECT_TRUE(read_text(transcript("report-both")).curves.at(0).test.bidirectional);
  const std::string sizes = histogram.substr(0, histogram.size() - kRule.size());
  const std::string again = sizes.substr(sizes.find("#, usec"));
  EXPECT_EQ(figures_in(read_text(sizes + replaced(again, " 2       6", " 4       6"))).size(), 2U);
}

TEST(Transcript, JsonIsReadWithItsKeysSortedAndInAList) {
  const std::string run = R"({"results": {"BW_average": 93.96, "MsgRate": 2.86754, "MsgSize": 4096},
      "test_info": {"Dual_port": "OFF", "Link_type": "IB", "Mtu": 4096, "Number_of_qps": 4,
                    "TX_depth": 128, "test": "RDMA_Write_BW_Test"}})";
  const Measurements all = read_text("[" + run + ", " + replaced(run, "OFF", "ON") + "]");
  EXPECT_THAT(figures_in(all), ElementsAre(about(93.96)));
  EXPECT_EQ(all.curves.at(0).test.qps, 4U);
  EXPECT_THAT(all.warnings,
              ElementsAre(HasSubstr("in.txt:2: this run is left out: it is dual-port")));
}

TEST(Transcript, ACommandBelongsToItsOwnRun) {
  const std::string gpu = "$ ib_write_bw --use_cuda=0 b\n";
  const std::string host = "$ ib_write_bw -F -R --report_gbit b\n";
  for (const std::string& text :
       {gpu + client_at(90) + host + client_at(95), gpu + client_at(90) + client_at(95),
        host + gpu + client_at(95) + client_at(90),
        gpu + "initializing CUDA\ncuInit(0) returned 100\n" + host + client_at(95),
        "$ ib_read_bw --use_cuda=0 b\n" + client_at(95)}) {
    const Measurements all = read_text(text);
    EXPECT_THAT(figures_in(all), ElementsAre(about(95))) << text;
    EXPECT_THAT(all.warnings, Contains(HasSubstr("--use_cuda"))) << text;
  }
}

TEST(Transcript, TheClientsCommandGivesTheServersDepth) {
  const std::string run = replaced(client_at(9), "RDMA_Write", "Send");
  EXPECT_EQ(read_text("$ ib_send_bw -r 64 b\n" + run).curves.at(0).test.rx_depth, 64U);
  EXPECT_EQ(read_text("$ ib_send_bw -r 8192 b\n" + run).curves.at(0).test.rx_depth, 5000U);
}

TEST(Merging, BothEndsOfARunAreLeftOutTogether) {
  const std::string other = pasted_latency("Send Latency Test", " 2 1000 1.00 2.00 1.10\n");
  for (const std::string& text : {"initializing CUDA\n" + server_at(90) + client_at(90),
                                  server_at(90) + "$ ib_write_bw --odp b\n" + client_at(90)}) {
    const Measurements all = read_text(text + replaced(other, "0x0048", "0x0050"));
    EXPECT_THAT(figures_in(all), ElementsAre(about(1.1))) << text;
    EXPECT_THAT(all.warnings, Contains(HasSubstr("the other end of the run")));
  }
}

TEST(Merging, RepeatsThatAgreeMergeInSilence) {
  const Measurements all = read_text("ib_write_bw -F &\nib_write_bw b 2>&1 && ib_write_bw b\n" +
                                     server_at(91) + client_at(88) + client_at(93) + client_at(90));
  EXPECT_THAT(figures_in(all), ElementsAre(about(90)));
  EXPECT_THAT(all.warnings, IsEmpty());
}

TEST(Merging, RepeatsThatDisagreeGiveAFigureThatWasMeasured) {
  const Measurements two = read_text(client_at(92) + client_at(192));
  EXPECT_THAT(figures_in(two), ElementsAre(about(192)));
  EXPECT_THAT(two.warnings,
              ElementsAre(AllOf(HasSubstr("in.txt:2: write_bw of 65536 bytes gives 92 Gb/s"),
                                HasSubstr("192 Gb/s at in.txt:19"))));
  EXPECT_THAT(figures_in(read_text(client_at(92) + client_at(192) + client_at(92))),
              ElementsAre(about(92)));
}

TEST(Merging, RunsThatDifferInAConditionStayApart) {
  for (const auto& [second, difference] :
       TextsAndCauses{{replaced(client_at(91), "hca0", "hca1"), "hca1"},
                      {client_at(91, " PCIe relax order: OFF\n"), "pcie relax order"},
                      {client_at(91, " TOS : 106\n"), "106"},
                      {"$ ib_write_bw --flow_label 106 b\n" + client_at(91), "--flow_label=106"}}) {
    const Measurements all = read_text(client_at(90, " PCIe relax order: ON\n") + second);
    ASSERT_THAT(figures_in(all), ElementsAre(about(90), about(91))) << second;
    EXPECT_THAT(all.warnings, Contains(AllOf(HasSubstr("not merged"), HasSubstr(difference))));
    EXPECT_THAT(label_of(all.curves[1], all.curves), HasSubstr(difference));
  }
}

TEST(Merging, AMeanGivesWayToAMedian) {
  const Measurements all = read_text(
      "test,bytes,metric,value,unit\nread_lat,2,t_avg,2.1,us\nread_lat,2,t_typical,2,us\n");
  EXPECT_THAT(figures_in(all), ElementsAre(about(2)));
}

TEST(Merging, RowsOfACsvFileStayApartByTheirFlags) {
  const Measurements all = read_text(
      "test,bytes,metric,value,unit,qps,bidirectional\nwrite_bw,64,bw_avg,1,Gb/s,1,0\n"
      "write_bw,64,bw_avg,4,Gb/s,4,0\nwrite_bw,64,bw_avg,8,Gb/s,4.0,1.0\n");
  ASSERT_THAT(figures_in(all), ElementsAre(about(1), about(4), about(8)));
  EXPECT_EQ(label_of(all.curves[1], all.curves), "write_bw -q 4");
  EXPECT_TRUE(all.curves[2].test.bidirectional);
}

}  // namespace
}  // namespace pvrdma::sim
