#include "sim/host/memory.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <vector>

#include "model/core/random.h"

namespace pvrdma::sim {
namespace {

using testing::ElementsAre;

TEST(HostMemory, AgreesWithAFlatArrayWhoeverWrites) {
  HostMemory memory;
  Buffer buffer(memory, 20 * 4096);
  std::vector<std::uint8_t> flat(buffer.size());
  Random random(1, "memory");
  for (int round = 0; round < 300; ++round) {
    const bool by_dma = random.chance(0.5);
    const std::uint64_t offset = random.below(flat.size());
    const std::uint64_t room = by_dma ? 4096 - offset % 4096 : flat.size() - offset;
    const std::vector<std::uint8_t> bytes(std::min(room, random.below(round % 10 == 0 ? 9000 : 40)),
                                          static_cast<std::uint8_t>(random.bits()));
    std::ranges::copy(bytes, &flat[offset]);
    if (by_dma) {
      ASSERT_TRUE(memory.dma_write(buffer.bus_address(offset), bytes));
    } else {
      buffer.write(offset, bytes);
    }
    ASSERT_EQ(buffer.read(0, flat.size()), flat) << "round " << round;
  }
}

TEST(HostMemory, ScattersNeighbouringPagesAbove4GiB) {
  HostMemory memory;
  const Buffer buffer(memory, 1000 * 4096);
  std::set<std::uint64_t> pages;
  for (std::uint64_t offset = 0; offset < buffer.size(); offset += 4096) {
    pages.insert(buffer.bus_address(offset));
  }
  EXPECT_EQ(pages.size(), 1000);
  EXPECT_GE(*pages.begin(), 1ULL << 32);
  for (const std::uint64_t page : pages) EXPECT_FALSE(memory.is_mapped(page + 4096));
}

TEST(HostMemory, HoldsOnlyWhatWasWritten) {
  HostMemory memory;
  Buffer buffer(memory, 1 << 30);
  for (std::uint64_t page = 0; page < 1000; ++page) buffer.store(page * 4096 + 8, page);
  EXPECT_LE(memory.resident_bytes(), 1000 * 64);
  EXPECT_EQ(buffer.load<std::uint64_t>(999 * 4096 + 8), 999);
  EXPECT_EQ(buffer.load<std::uint64_t>(999 * 4096 + 4000), 0);
}

TEST(HostMemory, RefusesFreedPagesAndReusesThemZeroed) {
  HostMemory memory;
  std::array<std::uint8_t, 1> byte{7};
  std::uint64_t address = 0;
  {
    Buffer buffer(memory, 4096);
    buffer.write(0, byte);
    address = buffer.bus_address();
    EXPECT_THROW(buffer.write(4096, byte), std::out_of_range);
  }
  EXPECT_FALSE(memory.dma_write(address, byte));
  EXPECT_FALSE(memory.dma_read(address, byte));
  EXPECT_FALSE(memory.is_mapped(0));
  EXPECT_THAT(Buffer(memory, 4096).read(0, 1), ElementsAre(0));
}

TEST(HostMemory, CopiesATiledPageBeforeChangingIt) {
  HostMemory memory;
  const std::vector<std::uint8_t> fives(4096, 5);
  const SharedPages pattern(fives);
  Buffer buffer(memory, 2 * 4096);
  buffer.tile(pattern);
  buffer.store<std::uint8_t>(1, 9);
  EXPECT_THAT(buffer.read(0, 3), ElementsAre(5, 9, 5));
  EXPECT_THAT(buffer.read(4096, 3), ElementsAre(5, 5, 5));
}

TEST(HostMemory, SharesAWrittenPageOnlyIfEveryByteMatches) {
  const std::vector<std::uint8_t> fives(4096, 5);
  const SharedPages pattern(fives);
  HostMemory memory;
  memory.share(pattern);
  const Buffer buffer(memory, 4096);
  std::vector<std::uint8_t> bytes = fives;
  memory.dma_write(buffer.bus_address(), bytes);
  EXPECT_EQ(memory.resident_bytes(), 0);
  EXPECT_EQ(buffer.read(0, 4096), fives);
  bytes.back() = 6;
  memory.dma_write(buffer.bus_address(), bytes);
  EXPECT_EQ(buffer.read(0, 4096), bytes);
}

TEST(HostMemory, WatchSeesDmaButNotTheCpu) {
  HostMemory memory;
  Buffer buffer(memory, 3 * 4096);
  std::vector<std::uint64_t> offsets;
  buffer.watch([&](std::uint64_t offset, auto /*bytes*/) { offsets.push_back(offset); });
  const std::array<std::uint8_t, 4> bytes{};
  buffer.write(16, bytes);
  memory.dma_write(buffer.bus_address(8200), bytes);
  EXPECT_THAT(offsets, ElementsAre(8200));
}

TEST(PageDirectory, ListsEveryPageOfAnUnalignedRangeIn512EntryTables) {
  HostMemory memory;
  const Buffer buffer(memory, 600 * 4096);
  const PageDirectory directory(memory, buffer.address(4095), 512 * 4096 + 2);
  ASSERT_EQ(directory.pages(), 514);
  for (const std::uint64_t page : {0, 511, 512, 513}) {
    const auto table = memory.load<std::uint64_t>(directory.bus_address() + 8 * (page >> 9));
    EXPECT_EQ(memory.load<std::uint64_t>(table + 8 * (page & 511)),
              buffer.bus_address(page * 4096));
  }
}

}  // namespace
}  // namespace pvrdma::sim
