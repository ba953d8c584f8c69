#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "model/core/counted_cache.h"
#include "model/core/delay_line.h"
#include "model/dma/dma_params.h"
#include "model/dma/tlb.h"

namespace pvrdma {

/// Which regions' keys are on chip. A miss costs the time and link share of a DMA read, and holds
/// up the region's accesses before they are translated.
class KeyCache {
 public:
  using Pass = std::function<void(DmaAccess)>;

  /// `fetch` issues a read, whose response goes to on_response(). `resume` gets what waited for it.
  KeyCache(const DmaParams& params, const Scope& scope, Pass fetch, Pass resume);

  /// If not, the access is resumed later.
  bool has_key(std::uint64_t region, DmaAccess access);
  void on_response(const Payload& read, Time at);

 private:
  struct Miss {
    PayloadRef<DmaRequest> read;
    std::vector<DmaAccess> waiting;
  };

  void fill(std::uint64_t region);

  CountedCache keys_;
  std::uint32_t key_size_;
  Pass fetch_;
  Pass resume_;
  std::map<std::uint64_t, Miss> misses_;  ///< By region.
  DelayLine<std::uint64_t> arrivals_{[this](std::uint64_t region) { fill(region); }};
};

}  // namespace pvrdma
