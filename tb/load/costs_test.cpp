// What a message costs inside the adapter and on PCIe, against arithmetic.

#include <gmock/gmock.h>

#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

TEST(WqeSize, AWqeCostsTheLinesThatItFills) {
  const auto fetched = [](const std::string& flags) {
    return pcie_per_operation(first_result("write_lat -n 20 --set option.inline=on " + flags),
                              "read.send_wqe", "bytes");
  };
  // PVRDMA's header is 80 bytes, and a ConnectX's is 36 before inline data.
  EXPECT_EQ(fetched("-s 16"), 128);
  EXPECT_EQ(fetched("-s 49"), 192);
  EXPECT_EQ(fetched("-s 220"), 320);
  EXPECT_EQ(fetched("-s 28 --set option.compact_wqe=on"), 64);
  EXPECT_EQ(fetched("-s 29 --set option.compact_wqe=on"), 128);
  EXPECT_EQ(fetched("-s 220 --set option.compact_wqe=on"), 256);
}

TEST(WqeSize, ACompactPushIsOneLine) {
  const Json result =
      first_result("read_lat -n 20 --set option.wqe_push=on --set option.compact_wqe=on");
  EXPECT_EQ(pcie_per_operation(result, "doorbell", "bytes"), 64);
  EXPECT_EQ(pcie_per_operation(result, "doorbell", "tlps"), 1);
}

TEST(ConsumerIndex, WithoutItRingsStillGoRoundAndNoneIsWritten) {
  const std::string run = "send_bw -s 64 -n 2000 -t 16 -r 32 -Q 4 --set option.no_consumer_index=";
  const Json with = first_result(run + "off");
  const Json without = first_result(run + "on");
  EXPECT_EQ(without.at("verified_bytes"), 2000 * 64);
  for (const char* kind : {"write.send_index", "write.recv_index"}) {
    EXPECT_GT(pcie_per_operation(with, kind, "transactions"), 0.2) << kind;
    EXPECT_EQ(pcie_per_operation(without, kind, "transactions"), 0) << kind;
  }
}

TEST(QpCosts, TheyAddToOneQpsBytesAndHideBehindSeveral) {
  // 8 KiB at 100 Gb/s take 655.36 ns, and with their headers 669.
  for (const std::string op : {"write", "send", "read"}) {
    const std::string run = op + "_bw -s 8192 -n 1500 --set qp." + op + "_time=200ns";
    EXPECT_NEAR(ns_per_message(run), 855.36, 6) << op;
    EXPECT_NEAR(ns_per_message(run + " -q 4"), 669, 14) << op;
  }
  EXPECT_NEAR(first_result("write_bw -n 200 --set qp.send_rate=40Gbps").at("bandwidth_gbps"), 40,
              0.2);
}

TEST(QpCosts, TheyLeaveALoneRequestAlone) {
  EXPECT_EQ(first_result("read_lat -n 20 --set qp.read_time=500ns").at("latency_ns"),
            first_result("read_lat -n 20 --set qp.read_time=0ns").at("latency_ns"));
}

TEST(QpCosts, APushThatComesTooSoonIsFetched) {
  const auto fetched = [](int depth) {
    const Json result =
        first_result("write_bw -s 64 -Q 1 --preset connectx5 -t " + std::to_string(depth));
    return pcie_per_operation(result, "read.send_wqe", "bytes") / 128;
  };
  EXPECT_LT(fetched(2), 0.01);
  EXPECT_GT(fetched(16), 0.9);
}

TEST(Datapath, BothDirectionsShareIt) {
  // A frame has 62 bytes of headers on its 4096.
  const std::string run = "write_bw -n 300 --set qp.datapath_speedup=120%";
  const double both = 120.0 * 4096 / (4096 + 62);
  EXPECT_NEAR(first_result(run + " -b").at("bandwidth_gbps"), both, 2);
  EXPECT_NEAR(first_result(run + " --loopback").at("bandwidth_gbps"), both / 2, 1);
  EXPECT_NEAR(first_result(run).at("bandwidth_gbps"), 98, 0.5);
}

TEST(Atomics, LocksAreOnAddresses) {
  const std::string run = "atomic_bw --threads 16 -t 8 -Q 1 -n 300 --set qp.atomic_locks=";
  const double one_lock = ns_per_message(run + "1");
  EXPECT_NEAR(one_lock / ns_per_message(run + "4"), 4, 0.1);
  EXPECT_NEAR(ns_per_message(run + "4 --access uniform --working_set 8") / one_lock, 1, 0.02);
}

TEST(Atomics, EveryCountOfAFewSharedWordsComesBackOnceDespiteLoss) {
  const Json result = first_result(
      "atomic_bw -q 24 --threads 3 -t 4 -n 200 -u 4 --access zipf "
      "--working_set 32KiB --set qp.atomic_locks=5 --set link.loss=1%");
  EXPECT_EQ(result.at("verified_bytes"), 24 * 200 * 8);
}

TEST(Pcie, TheDerivedOverheadIsThatOfTheRecommendedIntervals) {
  const auto overhead = [](const std::string& flags) {
    const Json report = json_of("run dma_lat -n 1 --set pcie.link_overhead=auto " + flags);
    return std::stod(report.at("params").at("pcie.link_overhead").get<std::string>());
  };
  // PCIe's tables give 203 symbol times for Gen3 x8 at 256 bytes, and 237 for Gen1 x1 at 128.
  EXPECT_NEAR(overhead("--set pcie.gen=3 --set pcie.lanes=8"), 100 * (16.0 / 203 + 4.0 / 1538),
              0.05);
  EXPECT_NEAR(overhead("--set pcie.gen=1 --set pcie.lanes=1 --set pcie.mps=128"),
              100 * (16.0 / 237 + 4.0 / 1538), 0.05);
  EXPECT_EQ(overhead("--set pcie.link_overhead=3%"), 3);
}

TEST(Pcie, Gen6CarriesItsTlpsInFlits) {
  const Json result = first_result(
      "dma_bw --direction write --set pcie.gen=6 --set pcie.lanes=4 --set pcie.link_overhead=0%");
  EXPECT_NEAR(result.at("bandwidth_gbps"), 64 * 4 * 236.0 / 256 * 256 / (256 + 16), 0.5);
  EXPECT_EQ(pcie_per_operation(result, "write.payload", "tlps"), 16);
}

TEST(Pcie, AReadsTlpsAreItsRequestsAndCompletions) {
  const Json result = first_result("dma_bw -s 2048 -n 50 --set pcie.max_completion=64");
  EXPECT_EQ(pcie_per_operation(result, "read.payload", "tlps"), 2048 / 512 + 2048 / 64);
}

TEST(Pcie, CreditsBoundTheWritesOfARoundTrip) {
  // Each returns after the link both ways, the write to memory, and the 9 ns of its own TLP.
  const std::string run = "dma_bw --direction write -s 256 --set pcie.latency=200ns --set ";
  EXPECT_NEAR(ns_per_message(run + "pcie.posted_headers=4"), 429.4 / 4, 1);
  EXPECT_NEAR(ns_per_message(run + "pcie.posted_data=2KiB"), 429.4 / 8, 1);
}

}  // namespace
}  // namespace pvrdma::sim
