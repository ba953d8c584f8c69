// The adapter's caches, against the arithmetic of their access patterns.

#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "tb/load/runs.h"

namespace pvrdma::sim {
namespace {

/// Che's approximation of LRU under independent draws by Zipf's law.
double lru_miss_ratio(int items, double exponent, double capacity) {
  const auto sum = [&](const auto& term) {
    double total = 0;
    for (int rank = 1; rank <= items; ++rank) total += term(std::pow(rank, -exponent));
    return total;
  };
  double low = 0;
  double high = 1e8;
  for (int step = 0; step < 40; ++step) {
    const double age = (low + high) / 2;
    (sum([age](double weight) { return 1 - std::exp(-weight * age); }) < capacity ? low : high) =
        age;
  }
  return sum([low](double weight) { return weight * std::exp(-weight * low); }) /
         sum([](double weight) { return weight; });
}

constexpr const char* kLoneReads = "read_bw -s 64 -t 1 -n 8000 --set dma.tlb_entries=256 ";

TEST(TranslationCache, RandomAccessMissesAsLruDoes) {
  const std::string run = std::string(kLoneReads) + "--working_set 16MiB --access ";
  for (const char* node : {"node.0", "node.1"}) {
    EXPECT_NEAR(miss_ratio(first_result(run + "uniform"), "translation", node), 1 - 256.0 / 4096,
                0.01);
    EXPECT_NEAR(miss_ratio(first_result(run + "zipf"), "translation", node),
                lru_miss_ratio(4096, 0.99, 256), 0.02);
  }
  EXPECT_NEAR(miss_ratio(first_result(run + "zipf --zipf_exponent 1.3"), "translation", "node.1"),
              lru_miss_ratio(4096, 1.3, 256), 0.02);
}

TEST(TranslationCache, AMissFillsALineAndTheDirectoryIsKept) {
  const std::string run = std::string(kLoneReads) + "--working_set 16MiB --set dma.tlb_line=8 ";
  const Json plain = first_result(run);
  EXPECT_NEAR(miss_ratio(plain, "translation", "node.1"), 1.0 / 8, 0.001);
  EXPECT_NEAR(pcie_per_operation(plain, "read.page_table", "bytes"), 2 * 64.0 / 8, 0.1);

  const Json kept = first_result(run + "--set dma.directory_entries=8");
  EXPECT_LT(pcie_per_operation(kept, "read.page_directory", "transactions"), 0.002);
  EXPECT_NEAR(stage_of(kept.at("stages"), "page_walk") / stage_of(plain.at("stages"), "page_walk"),
              0.5, 0.02);
}

TEST(TranslationCache, HugePagesCoverMoreAndTheDataStillArrives) {
  const std::string run = std::string(kLoneReads) + "--access uniform --set host.iommu=on ";
  const Json two_mib = first_result(run + "--working_set 2GiB --page_size 2MiB");
  EXPECT_NEAR(miss_ratio(two_mib, "translation", "node.1"), 1 - 256.0 / 1024, 0.02);
  const Json one_gib = first_result(run + "--working_set 256GiB --page_size 1GiB");
  EXPECT_LT(miss_ratio(one_gib, "translation", "node.1"), 0.002);
  EXPECT_EQ(one_gib.at("verified_bytes"), 8000 * 64);
}

TEST(KeyCache, EachGibibyteIsARegionWithItsOwnKey) {
  const Json result =
      first_result(std::string(kLoneReads) +
                   "--access uniform --working_set 16GiB --page_size 1GiB --set dma.key_entries=4");
  EXPECT_NEAR(miss_ratio(result, "memory_key", "node.1"), 1 - 4.0 / 16, 0.02);
  EXPECT_NEAR(pcie_per_operation(result, "read.memory_key", "bytes"), 2 * 64 * 0.75, 2);
  EXPECT_GT(stage_of(result.at("stages"), "page_walk"), 2 * 0.75 * 400);
}

TEST(ContextCache, EachMissWritesAContextBack) {
  const Json result = first_result(
      "write_bw -s 64 -q 64 -n 50 --window 1 --access uniform "
      "--set qp.cache_entries=16 --set qp.context_writeback=96");
  const double misses = pcie_per_operation(result, "read.context", "transactions");
  EXPECT_NEAR(misses, 2 * (1 - 16.0 / 64), 0.05);
  EXPECT_NEAR(pcie_per_operation(result, "write.context", "bytes"), 96 * misses, 0.5);
}

TEST(WqeTable, WhatDoesNotFitIsReadAgainButOnlyIfItHasAResponseToPlace) {
  const std::string load =
      " -s 64 -t 16 -l 16 -n 1600 --threads 8 --set link.delay=20us --set qp.wqe_entries=32";
  const Json reads = first_result("read_bw" + load);
  EXPECT_NEAR(miss_ratio(reads, "wqe", "node.0"), 1 - 32.0 / 128, 0.1);
  EXPECT_NEAR(pcie_per_operation(reads, "read.context", "transactions"),
              miss_ratio(reads, "wqe", "node.0"), 1e-6);
  EXPECT_EQ(miss_ratio(first_result("write_bw" + load), "wqe", "node.0"), 0);
}

TEST(Caches, TheSmallestOfEveryKindLoseNothingUnderLoss) {
  for (const std::string test : {"read_bw", "write_bw", "send_bw"}) {
    for (const std::string policy : {"fifo", "random"}) {
      const Json result = first_result(
          test +
          " -s 5000 -q 6 --threads 2 -t 4 -n 40 -u 5 --access zipf --working_set 3GiB "
          "--set link.loss=1% --set qp.cache_entries=2 --set qp.context_writeback=64 "
          "--set qp.wqe_entries=1 --set dma.key_entries=1 --set dma.tlb_entries=2 --set "
          "dma.tlb_line=4 "
          "--set dma.directory_entries=1 --set qp.scheduler=drain --set qp.cache_policy=" +
          policy + " --set dma.tlb_policy=" + policy);
      EXPECT_EQ(result.at("verified_bytes"), 6 * 40 * 5000) << test << ' ' << policy;
    }
  }
}

}  // namespace
}  // namespace pvrdma::sim
