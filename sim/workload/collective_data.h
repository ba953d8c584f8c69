#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/measure/tally.h"
#include "sim/workload/collective_plan.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// The ranks' buffers, and what they must hold in the end. The values are bytes, summed modulo
/// 256, and differ for each rank and operation. DMA reads and writes them where they are: what
/// lands in a rank's staging area is added at once, so that area takes no memory.
class CollectiveData {
 public:
  CollectiveData(Testbed& testbed, const CollectivePlan& plan, Tally& tally);

  /// Gives each rank the input of a new operation.
  void refill();
  /// Gives a rank's request its operands.
  void prepare(std::uint32_t rank, const CollectivePlan::Move& move, SendRequest& request) const;
  /// At a rank, since refill().
  std::uint64_t landed(std::uint32_t rank) const { return ranks_[rank].landed; }
  /// Describes the first wrong value, if there is one. Adds to `verified` what was right.
  std::optional<std::string> check(std::uint64_t& verified) const;

 private:
  struct Area {
    Area(ProtectionDomain& domain, const CollectivePlan& plan, SparseMemory::Filler read,
         Watch write);

    Buffer buffer;
    MemoryRegion region;
  };
  struct Rank {
    std::vector<std::uint8_t> values;
    std::uint64_t landed = 0;
    std::optional<Area> result;
    std::optional<Area> other;  ///< For staging; of an alltoall, the input.
  };

  /// At most a page of it.
  std::span<const std::uint8_t> input(std::uint32_t rank, std::uint64_t offset,
                                      std::size_t length) const;
  /// One period of the sum of all inputs, and a page more.
  std::vector<std::uint8_t> sums() const;

  const CollectivePlan& plan_;
  bool has_values_;  ///< Not without payload.
  std::deque<Rank> ranks_;
  std::uint64_t operation_ = 0;
};

}  // namespace pvrdma::sim
