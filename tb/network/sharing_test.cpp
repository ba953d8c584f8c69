// Priorities, weights, paces and congestion control, as a user runs them.

#include <gmock/gmock.h>

#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

std::string bulk_flow(const std::string& name, int src, int dst, const std::string& more = "") {
  return "[[flow]]\nname='" + name + "'\nsrc=" + std::to_string(src) + "\ndst=" + std::to_string(dst) +
         "\nop='write'\nsize='64KiB'\ndepth=2\nduration='2ms'\n" + more + "\n";
}

double gbps(const Json& result) { return result.at("bandwidth_gbps"); }
double p99(const Json& result) { return result.at("latency_ns").at("p99"); }

TEST(Priority, AReadPassesTheBulkOfItsOwnAdapter) {
  const Scratch scratch;
  const double idle = first_result(flow_file("op='read'\nsize='256B'\nwarmup=20")).at("latency_ns").at("p50");
  const double bulk_alone = gbps(first_result("write_bw -s 1048576 -n 100"));
  const Json high = json_of("run priority").at("results");
  EXPECT_LT(p99(high[0]), 1.5 * idle);
  EXPECT_GT(gbps(high[1]), 0.95 * bulk_alone);
  EXPECT_GT(p99(first_result("priority --set flow.reads.priority=0")), 3 * idle);
}

TEST(Priority, APausedOneDoesNotHoldAnotherOfTheSameAdapter) {
  const Scratch scratch;
  const std::string file = save(
      "s.toml", "schema=1\nnodes=3\n[params]\nswitch.hops=1\nswitch.buffer='16KiB'\nnode.1.link.rate='1Gbps'\n" +
                    bulk_flow("slow", 0, 1, "priority=3") + bulk_flow("fast", 0, 2));
  const Json results = json_of("run " + file).at("results");
  EXPECT_GT(gbps(results[1]), 90);
  EXPECT_GT(stage_of(results[0].at("stages"), "pause"), 0.1 * results[0]["latency_ns"]["mean"].get<double>());
  EXPECT_LT(gbps(json_of("run --set priority=3 " + file).at("results")[1]), 45);
}

TEST(Weight, QpsShareThePortByItOnOneSendEngineOrSeveral) {
  const Scratch scratch;
  const std::string file = save("s.toml", "schema=1\n" + bulk_flow("a", 0, 1, "weight=3") + bulk_flow("b", 0, 1));
  for (const char* engines : {"1", "4"}) {
    const Json results = json_of("run " + file + " --set qp.send_engines=" + engines).at("results");
    EXPECT_NEAR(gbps(results[0]) / gbps(results[1]), 3, 0.1) << engines;
  }
}

TEST(RateLimit, ItPacesTheBytesOnTheWireAndIsNamed) {
  const Json result = first_result("ib_write_bw -s 65536 -n 100 --rate_limit=10");
  EXPECT_NEAR(gbps(result), 10.0 * 4096 / (4096 + 83), 0.02);
  EXPECT_EQ(result.at("limit").at("try"), "rate_limit=20Gbps");
  EXPECT_GT(stage_of(result.at("stages"), "pace"), 15 * 8 * 4096 / 10);
  EXPECT_NEAR(gbps(first_result("read_bw -s 65536 -n 100 -q 2 --rate_limit 5Gbps")), 9.8, 0.05);
}

TEST(RateLimit, AQpSlowerThanItsTimeoutDoesNotTimeOut) {
  const Json result = first_result("write_bw -s 65536 -n 5 -u 5 --rate_limit 10Mbps");
  EXPECT_EQ(result.at("completed"), 5);
  EXPECT_EQ(result.at("counters").value("roce.timeouts", 0), 0);
}

constexpr const char* kShortIncast =
    "run incast-dcqcn --set size=64KiB --set duration=300us --set ecn.kmin=20KiB --set ecn.kmax=200KiB ";

TEST(Congestion, WiresharkReadsThePausesTheMarksAndTheCnps) {
  const Scratch scratch;
  const Json report = json_of(kShortIncast + std::string("--set switch.shared_buffer=1MiB --set priority=3 --pcap c.pcap"));
  const auto fields = [](const std::string& filter, const std::string& wanted) {
    return shell("tshark -n -r c.pcap -o ip.check_checksum:TRUE -Y '" + filter + "' -T fields -E separator=, " + wanted + " | sort -u").out;
  };
  EXPECT_EQ(fields("macc.opcode == 0x101", "-e macc.cbfc.enbv -e macc.cbfc.pause_time.c3"), "0x0008,0\n0x0008,65535\n");
  EXPECT_EQ(fields("ip.dsfield.ecn == 3", "-e ip.dsfield.dscp -e ip.checksum.status"), "24,1\n");
  EXPECT_EQ(fields("infiniband.bth.opcode == 129", "-e frame.len -e ip.dsfield.dscp -e infiniband.bth.psn"), "74,48,0\n");
  EXPECT_EQ(fields("infiniband.bth.opcode == 129 && frame[46] != 40", "-e frame.len"), "");
  // A CNP with a wrong ICRC would be diagnosed, and not handled.
  EXPECT_GT(report.at("results")[0].at("counters").at("cc.rp_cnp_handled"), 0);
  EXPECT_THAT(report.at("diagnostics"), testing::IsEmpty());
}

TEST(Congestion, WithLossAndTheRtlInLockstepEveryByteArrivesOnce) {
  for (const char* op : {"write", "send", "read --set src=0 --set dst=1..8"}) {
    const Json report = json_of(kShortIncast + std::string("--slice lockstep --set link.loss=1% --set qp_timeout=8 --set op=") + op);
    EXPECT_TRUE(report.at("failure").is_null()) << op;
    const Json& counters = report.at("results")[0].at("counters");
    EXPECT_GT(counters.at("cc.np_cnp_sent"), 0) << op;
    EXPECT_GT(counters.at("roce.retransmits"), 0) << op;
  }
}

}  // namespace
}  // namespace pvrdma::sim
