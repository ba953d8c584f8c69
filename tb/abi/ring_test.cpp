#include "model/abi/ring.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <set>

#include "model/abi/options.h"

namespace pvrdma::abi {
namespace {

TEST(Ring, OccupancyHoldsAcrossEveryWrap) {
  for (const std::uint32_t entries : {1, 2, 8}) {
    const RingGeometry ring{entries};
    for (std::uint32_t head = -20; head != 20; ++head) {
      EXPECT_EQ(ring.slot(head), head % entries);
      EXPECT_EQ(ring.index(head + entries), ring.index(head) ^ entries) << "Linux's test for full";
      for (std::uint32_t used = 0; used <= entries; ++used) {
        EXPECT_EQ(ring.occupancy(ring.index(head + used), ring.index(head)), used);
      }
    }
    EXPECT_TRUE(ring.is_valid(2 * entries - 1));
    EXPECT_FALSE(ring.is_valid(2 * entries));
  }
}

TEST(Ring, DeviceRingsHaveTheSlotsThatLinuxVisits) {
  for (const std::uint32_t entry_size : {4, 8}) {
    const std::uint32_t nominal = 3 * 4096 / entry_size;
    std::set<std::uint32_t> visited;
    std::uint32_t index = 0;
    for (int i = 0; i < 10000; ++i, index = (index + 1) & (2 * nominal - 1)) {
      visited.insert(index & (nominal - 1));
    }
    EXPECT_EQ(device_ring_entries(4, entry_size), visited.size());
  }
}

TEST(Ring, IndexOffsetsAndStridesAreThoseOfTheProvider) {
  EXPECT_EQ(kTxProducerOffset, offsetof(RingState, tx.prod_tail));
  EXPECT_EQ(kTxConsumerOffset, offsetof(RingState, tx.cons_head));
  EXPECT_EQ(kRxProducerOffset, offsetof(RingState, rx.prod_tail));
  EXPECT_EQ(kRxConsumerOffset, offsetof(RingState, rx.cons_head));
  EXPECT_EQ(send_wqe_stride(3, 0), 128U);
  EXPECT_EQ(send_wqe_stride(4, 0), 256U);
  EXPECT_EQ(recv_wqe_stride(1), 32U);
  EXPECT_EQ(recv_wqe_stride(2), 64U);
}

}  // namespace
}  // namespace pvrdma::abi
