// Priorities, weights and paces, as a user runs them.

#include <gmock/gmock.h>

#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

std::string bulk_flow(const std::string& name, int src, int dst, const std::string& more = "") {
  return "[[flow]]\nname='" + name + "'\nsrc=" + std::to_string(src) +
         "\ndst=" + std::to_string(dst) + "\nop='write'\nsize='64KiB'\ndepth=2\nduration='2ms'\n" +
         more + "\n";
}

double gbps(const Json& result) { return result.at("bandwidth_gbps"); }
double p99(const Json& result) { return result.at("latency_ns").at("p99"); }

TEST(Priority, AReadPassesTheBulkOfItsOwnAdapter) {
  const Scratch scratch;
  const double idle =
      first_result(flow_file("op='read'\nsize='256B'\nwarmup=20")).at("latency_ns").at("p50");
  const double bulk_alone = gbps(first_result("write_bw -s 1048576 -n 100"));
  const Json high = json_of("run priority").at("results");
  EXPECT_LT(p99(high[0]), 1.5 * idle);
  EXPECT_GT(gbps(high[1]), 0.95 * bulk_alone);
  EXPECT_GT(p99(first_result("priority --set flow.reads.priority=0")), 3 * idle);
}

TEST(Priority, APausedOneDoesNotHoldAnotherOfTheSameAdapter) {
  const Scratch scratch;
  const std::string file =
      save("s.toml",
           "schema=1\nnodes=3\n[params]\nswitch.hops=1\nswitch.buffer='16KiB'\nnode.1.link.rate='"
           "1Gbps'\n" +
               bulk_flow("slow", 0, 1, "priority=3") + bulk_flow("fast", 0, 2));
  const Json results = json_of("run " + file).at("results");
  EXPECT_GT(gbps(results[1]), 90);
  EXPECT_GT(stage_of(results[0].at("stages"), "pause"),
            0.1 * results[0]["latency_ns"]["mean"].get<double>());
  EXPECT_LT(gbps(json_of("run --set priority=3 " + file).at("results")[1]), 45);
}

TEST(Weight, QpsShareThePortByItOnOneSendEngineOrSeveral) {
  const Scratch scratch;
  const std::string file =
      save("s.toml", "schema=1\n" + bulk_flow("a", 0, 1, "weight=3") + bulk_flow("b", 0, 1));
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

}  // namespace
}  // namespace pvrdma::sim
