#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

#include "sim/host/bare_dma.h"
#include "sim/host/machine.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {
namespace {

constexpr Time kNs = kNanosecond;

/// Gen1 x4 with no link-layer packets carries exactly one byte in a nanosecond.
HostParams plain_link() {
  return {.pcie = {.gen = 1, .lanes = 4, .latency = 100 * kNs, .link_overhead = 0},
          .memory = {.latency = 50 * kNs, .write_latency = 0}};
}

/// A DMA engine that takes no time of its own.
struct Link {
  explicit Link(const HostParams& params = plain_link()) : machine("host", params, scope) {
    buffer.watch([this](std::uint64_t /*offset*/, auto /*bytes*/) { landed.push_back(now()); });
  }

  void write(std::uint64_t offset, std::size_t size, std::uint8_t value = 1) {
    dma.port.post(DmaPurpose::payload, buffer.bus_address(offset), std::vector(size, value));
  }
  void read(std::uint64_t offset, std::uint32_t size) {
    read_bus(buffer.bus_address(offset), size);
  }
  void read_bus(std::uint64_t address, std::uint32_t size) {
    dma.port.fetch(DmaPurpose::payload, address, size, [this](const DmaResult& result) {
      returned.push_back((result.at + kNs / 2) / kNs * kNs);
      first_bytes.push_back(result.ok ? result.data[0] : -1);
    });
  }

  Monitor monitor;
  Scope scope{monitor, "node.0"};
  Machine machine;
  BareDma dma{"dma",
              {.read_latency = 0, .request_interval = 0, .copy_rate = 100'000'000'000'000},
              scope,
              machine.dma};
  Buffer buffer{machine.memory, 16 * 4096};
  std::vector<Time> landed;
  std::vector<Time> returned;
  std::vector<int> first_bytes;
};

TEST(PcieRate, FollowsGenerationLanesAndCoding) {
  EXPECT_DOUBLE_EQ((PcieParams{.gen = 2, .lanes = 8, .link_overhead = 0}).tlp_rate(), 32e9);
  EXPECT_NEAR((PcieParams{.gen = 3, .lanes = 8, .link_overhead = 0}).tlp_rate(), 63.015e9, 1e6);
  EXPECT_NEAR((PcieParams{.gen = 5, .lanes = 16, .link_overhead = 0.1}).tlp_rate(), 453.71e9, 1e7);
}

TEST(PcieLink, AWritePaysAHeaderForEachTlpAndIsVisibleOnlyOnArrival) {
  Link link;
  link.write(128, 512);  // 128 + 256 + 128 bytes, at an MPS of 256.
  link.write(4097, 2);   // One word.
  run_for(683 * kNs);
  EXPECT_EQ(link.buffer.load<std::uint8_t>(128), 0);
  run_until_quiet();
  constexpr Time kFirst = (512 + 3 * 24 + 100) * kNs;
  EXPECT_THAT(link.landed, testing::ElementsAre(kFirst, kFirst + (4 + 24) * kNs));
  EXPECT_EQ(link.scope.counter("pcie.write.payload"), 2);
  EXPECT_EQ(link.scope.counter("pcie.write.payload.bytes"), 514);
}

TEST(PcieLink, AReadIsARequestMemoryAndCompletions) {
  Link link;
  link.read(0, 1024);
  run_until_quiet();
  EXPECT_THAT(link.returned, testing::ElementsAre((24 + 100 + 50 + 1024 + 4 * 20 + 100) * kNs));
}

TEST(PcieLink, AReadPushesEarlierWrites) {
  HostParams params = plain_link();
  params.memory.write_latency = 5000 * kNs;
  Link link(params);
  link.write(0, 4, 42);
  link.read(0, 4);
  run_until_quiet();
  EXPECT_THAT(link.first_bytes, testing::ElementsAre(42));
  EXPECT_THAT(link.returned, testing::ElementsAre((28 + 100 + 5000 + 24 + 100) * kNs));
}

TEST(PcieLink, ReadsWaitForTagsButWritesPassThem) {
  HostParams params = plain_link();
  params.pcie.tags = 2;
  Link link(params);
  for (int i = 0; i < 3; ++i) link.read(0, 4);
  link.write(4096, 4);
  run_until_quiet();
  constexpr Time kTrip = (24 + 100 + 50 + 24 + 100) * kNs;
  EXPECT_THAT(link.returned, testing::ElementsAre(kTrip, kTrip + 24 * kNs, 2 * kTrip));
  EXPECT_THAT(link.landed, testing::ElementsAre((2 * 24 + 28 + 100) * kNs));
}

TEST(PcieLink, AnAddressWithNoMemoryIsAnError) {
  Link link;
  link.read_bus(0x1000, 8);
  link.dma.port.post(DmaPurpose::cqe, 0x2000, std::vector<std::uint8_t>(8));
  run_until_quiet();
  EXPECT_THAT(link.first_bytes, testing::ElementsAre(-1));
  EXPECT_EQ(link.scope.counter("host.unmapped_dma"), 2);
}

TEST(Iommu, ChargesAWalkForEachPageThatItsTlbHasLost) {
  HostParams params = plain_link();
  params.memory.iommu = true;
  params.memory.iotlb_entries = 2;
  Link link(params);
  std::vector<Time> extra;
  for (const std::uint64_t page : {0, 1, 0, 2, 0, 1}) {
    run_for(kMicrosecond - now() % kMicrosecond);
    const Time start = now();
    link.read(page * 4096, 4);
    run_until_quiet();
    extra.push_back((link.returned.back() - start) / kNs - 298);
  }
  EXPECT_THAT(extra, testing::ElementsAre(270, 270, 0, 270, 0, 270));
}

}  // namespace
}  // namespace pvrdma::sim
