// Queues, losses and congestion controls, against arithmetic.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <string>

#include "tb/network/scenarios.h"

namespace pvrdma::sim {
namespace {

using testing::HasSubstr;

TEST(Queueing, PoissonPacketsWaitAsInAnMD1Queue) {
  const Scratch scratch;
  const Json result =
      first_result(star_file(9,
                             "[[flow]]\nsrc='1..8'\ndst=0\nop='write'\nsize='4KiB'\nrate='260kHz'\n"
                             "warmup=20\nduration='30ms'"));
  const double service = (4096 + 82 + 16) * 0.08;
  const double load = 8 * 260e-6 * service;
  const double md1 = load * service / (2 * (1 - load));
  const Json& port = result.at("resources").at(0);
  ASSERT_EQ(port.at("component"), "switch.port.0");
  // The packets of one sender have queued for one another already, which saves up to an eighth.
  EXPECT_GT(port.at("mean_wait_ns"), md1 * 7 / 8);
  EXPECT_LT(port.at("mean_wait_ns"), md1);
}

TEST(Queueing, AnIncastFillsTheQueueAtTheExcessRateAndEndsAfterAllItsBytes) {
  const Scratch scratch;
  const Json report = json_of(
      "run " + star_file(5, "[[flow]]\nsrc='1..4'\ndst=0\nop='write'\nsize='512KiB'\ncount=1"));
  const std::vector<double> queue = line_of(report, "queue_bytes", "mean");
  ASSERT_EQ(report["series"]["step_ns"], 1000);
  EXPECT_NEAR((queue[20] - queue[10]) / 10, 3 * 12500, 400);
  const double on_the_wire = 4 * 128 * (4096 + 82) * 0.08;
  EXPECT_NEAR(report["total"]["duration_ns"], on_the_wire + 5000, 2500);
  EXPECT_EQ(report["components"]["switch.port.0"]["switch.dropped"], 0);
}

TEST(Loss, GoBackNLosesAWindowForEachPacket) {
  const double loss = 0.002;
  const double window = 21500 / ((4096 + 82) * 0.08);
  const Json result = first_result(
      "write_bw -s 1048576 -n 600 -t 4 -u 5 --set link.delay=10us --set node.0.link.loss=0.2%");
  EXPECT_NEAR(result.at("bandwidth_gbps"), 98.04 * (1 - loss) / (1 - loss + loss * window), 2.5);
}

TEST(Dcqcn, ItEvensOutWhatPfcSharesByPort) {
  const Scratch scratch;
  const std::string run =
      "run " + star_file(6,
                         "fabric={topology='leaf_spine',leaves=2,spines=1}\n"
                         "switch.shared_buffer='32MiB'\n[[flow]]\nname='w'\nsrc='0..3'\ndst=5\n"
                         "op='write'\nsize='1MiB'\ndepth=32\nduration='60ms'");
  const auto share_of_the_lone_flow = [](const Json& report) {
    return steady(report, "throughput_gbps", "w.3", 60) /
           steady(report, "throughput_gbps", "total", 60);
  };
  EXPECT_NEAR(share_of_the_lone_flow(json_of(run)), 0.5, 0.01);
  EXPECT_NEAR(share_of_the_lone_flow(json_of(run + " --set cc.algorithm=dcqcn")), 0.25, 0.08);
}

TEST(Hpcc, LongFlowsOfRealHostsHoldTheLinkAtEtaWithNoQueue) {
  const Json report = json_of("run incast-dcqcn --set cc.algorithm=hpcc --set duration=10ms");
  EXPECT_NEAR(steady(report, "throughput_gbps", "total", 10) * (4096 + 82 + 42) / 4096, 95,
              0.02 * 95);
  EXPECT_LT(steady(report, "queue_bytes", "mean", 10), 3 * 4096);
  EXPECT_GT(stage_of(report["results"][0]["stages"], "pace"), mean_ns(report["results"][0]) / 10);
}

TEST(Hpcc, ItsWindowBoundsTheFirstBurst) {
  const Json report = json_of(
      "run incast-dcqcn --set cc.algorithm=hpcc --set duration=1ms --set cc.base_round_trip=8us");
  EXPECT_LT(std::ranges::max(line_of(report, "queue_bytes", "peak")), 8 * (100'000 + 4220));
}

TEST(Hpcc, WhatItCannotControlIsNamed) {
  EXPECT_THAT(sim("run read_bw -n 10 --set cc.algorithm=hpcc"),
              Exits(0, "hpcc does not control READ responses"));
  EXPECT_THAT(sim("run read_bw -n 10 --set cc.algorithm=dcqcn").err,
              testing::Not(HasSubstr("does not control")));
}

TEST(Timely, AsAPluginItKeepsTheQueuesPeaksBetweenItsTwoRoundTrips) {
  const Scratch scratch;
  const std::string run = "run incast-dcqcn --set duration=40ms --set switch.shared_buffer=256MiB ";
  const Json report = Json::parse(
      shell(
          "XDG_CACHE_HOME=$PWD \"$SIM\" " + run +
          R"(--plugin "$SOURCE/sim/examples/policies/timely.cpp" --set cc.algorithm=timely --json -)")
          .out);
  constexpr double kBytesIn500us = 500 * 12500;
  const std::vector<double> peaks = line_of(report, "queue_bytes", "peak");
  const double late_peak = std::ranges::max(std::span(peaks).last(peaks.size() / 2));
  EXPECT_GT(late_peak, kBytesIn500us / 10);
  EXPECT_LT(late_peak, kBytesIn500us);
  EXPECT_GT(steady(json_of(run + "--set cc.algorithm=none"), "queue_bytes", "mean", 40),
            kBytesIn500us);
}

TEST(Congestion, WiresharkReadsThePausesTheMarksAndTheCnps) {
  const Scratch scratch;
  const Json report = json_of("run lossy-dcqcn --set link.loss=0 --set count=8 --pcap c.pcap");
  const auto fields = [](const std::string& filter, const std::string& wanted) {
    return shell("tshark -n -r c.pcap -o ip.check_checksum:TRUE -Y '" + filter +
                 "' -T fields -E separator=, " + wanted + " | sort -u")
        .out;
  };
  EXPECT_EQ(fields("macc.opcode == 0x101", "-e macc.cbfc.enbv -e macc.cbfc.pause_time.c3"),
            "0x0008,0\n0x0008,65535\n");
  EXPECT_EQ(fields("ip.dsfield.ecn == 3", "-e ip.dsfield.dscp -e ip.checksum.status"), "24,1\n");
  EXPECT_EQ(fields("infiniband.bth.opcode == 129",
                   "-e frame.len -e ip.dsfield.dscp -e infiniband.bth.psn"),
            "74,48,0\n");
  EXPECT_EQ(fields("infiniband.bth.opcode == 129 && frame[46] != 0x40", "-e frame.len"), "");
  EXPECT_GT(report.at("results")[0].at("counters").at("cc.rp_cnp_handled"), 0);

  // The ICRC of each CNP, by the annex's definition and zlib's CRC.
  save("icrc.py", R"(import struct, zlib
data, at, right = open("c.pcap", "rb").read(), 24, set()
while at < len(data):
    size = struct.unpack_from("<I", data, at + 8)[0]
    frame = bytearray(data[at + 16:at + 16 + size])
    at += 16 + size
    if size == 74 and frame[42] == 0x81:
        for masked in 15, 22, 24, 25, 40, 41, 46:
            frame[masked] = 255
        right.add(struct.pack("<I", zlib.crc32(b"\xff" * 8 + frame[14:70])) == frame[70:])
print(right))");
  EXPECT_EQ(shell("python3 icrc.py").out, "{True}\n");
}

TEST(Congestion, WithLossAndTheRtlInLockstepEveryByteArrivesOnce) {
  for (const char* change : {"op=write", "op=send", "op=read --set src=0 --set dst=1..8",
                             "cc.algorithm=hpcc", "op=rpc --set response_size=16KiB"}) {
    const Json report =
        json_of(std::string("run lossy-dcqcn --slice lockstep --set count=40 --set ") + change);
    int retransmits = 0;
    for (const Json& result : report.at("results")) {
      EXPECT_EQ(result.at("verified_bytes"),
                40 * (65536 + result["workload"].value("response_size", 0)))
          << change;
      retransmits += result.at("counters").at("roce.retransmits").get<int>();
    }
    EXPECT_GT(retransmits, 0) << change;
    EXPECT_GT(report["results"][0]["counters"]["qp.wait_ps.pace"], 0) << change;
  }
}

TEST(Series, TheyAddUpToThePayloadAndStayShortForAnyLength) {
  const Scratch scratch;
  for (const char* rate : {"1MHz", "0.1Hz"}) {
    const Json report = json_of(
        "run " +
        star_file(2,
                  std::string("[[flow]]\nname='f'\nsrc=0\ndst=1\nop='write'\nsize=1000\nrate='") +
                      rate + "'"));
    const std::vector<double> gbps = line_of(report, "throughput_gbps", "f");
    EXPECT_THAT(gbps.size(), testing::AllOf(testing::Ge(128), testing::Le(256)));
    EXPECT_NEAR(std::accumulate(gbps.begin(), gbps.end(), 0.0) *
                    report["series"]["step_ns"].get<double>() / 8,
                1000 * 1000, 1);
  }
}

TEST(Series, LinksHaveTheirShareOfTheTraffic) {
  const Json report = json_of("run allreduce-oversubscribed --set size=4MiB --set count=1");
  EXPECT_EQ(report.at("links").size(), 2 * (16 + 4));
  for (const Json& link : report.at("links")) {
    const bool is_trunk = link["from"] == "spine0" || link["to"] == "spine0";
    EXPECT_NEAR(link.at("utilisation"), is_trunk ? 1 : 0.25, 0.02) << link;
  }
}

}  // namespace
}  // namespace pvrdma::sim
