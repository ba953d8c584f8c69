#include "sim/host/sparse_memory.h"

#include <gmock/gmock.h>

#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include "model/core/random.h"

namespace pvrdma::sim {
namespace {

/// Sizes by address.
using Extents = std::map<std::uint64_t, std::uint64_t>;

void expect_as_in(const Extents& live, const SparseMemory& memory, std::uint64_t address) {
  const std::optional<SparseMemory::Place> place = memory.find(address);
  const auto next = live.upper_bound(address);
  if (next == live.begin() || address >= std::prev(next)->first + std::prev(next)->second) {
    EXPECT_FALSE(place) << address;
    return;
  }
  ASSERT_TRUE(place) << address;
  EXPECT_EQ(place->offset, address - std::prev(next)->first);
  EXPECT_EQ(place->extent->size, std::prev(next)->second);
}

TEST(SparseMemory, FindsWhatAMapFindsWhileBuffersComeAndGo) {
  Random random(1, "buffers");
  SparseMemory memory;
  Extents live;
  std::vector<std::uint64_t> edges;  // Of every buffer that there has been.
  for (int step = 0; step < 2000; ++step) {
    // It grows and shrinks in turn, so that released entries get to be the majority.
    if (live.empty() || random.chance(step / 250 % 2 == 0 ? 0.8 : 0.25)) {
      const std::uint64_t size = (1 + random.below(40)) * kHostPageSize;
      const std::uint64_t address = memory.allocate(size, 12);
      live[address] = size;
      edges.insert(edges.end(), {address - 1, address, address + size - 1, address + size});
    } else {
      const auto victim = std::next(live.begin(), static_cast<int>(random.below(live.size())));
      const std::uint64_t address = victim->first;
      expect_as_in(live, memory, address);
      memory.release(address);
      live.erase(victim);
      expect_as_in(live, memory, address);
    }
    for (int probe = 0; probe < 8; ++probe)
      expect_as_in(live, memory, edges[random.below(edges.size())]);
    ASSERT_FALSE(HasFailure()) << "at step " << step;
  }
}

}  // namespace
}  // namespace pvrdma::sim
