#pragma once

#include <cstdint>
#include <span>
#include <typeinfo>

#include "model/core/callback.h"
#include "model/core/drain_barrier.h"
#include "model/core/embedded_tag.h"
#include "model/core/frame.h"
#include "model/dma/dma_tag.h"
#include "model/dma/location.h"
#include "model/tlm/transaction.h"

namespace pvrdma {

struct DmaResult {
  bool ok = true;
  Time at = 0;      ///< When the data is on chip.
  Time wait = 0;    ///< Queueing on the way.
  Time walked = 0;  ///< When its page walk ended, if it needed one.
  std::span<const std::uint8_t> data;
  std::uint64_t address = 0;  ///< On the bus.
};

using DmaDone = Callback<const DmaResult&>;

/// A pooled request to the DMA engine or the page walker, with its initiator's record of it.
struct alignas(kCacheLine) DmaRequest final : Transaction {
  DmaRequest() {
    set_extension<DmaTag>(&tag);
    set_extension<RegionTag>(&region);
  }

  /// The caller has yet to prepare() it.
  static PayloadRef<DmaRequest> make(DmaPurpose purpose, const Location& location) {
    PayloadRef<DmaRequest> request = PayloadPool<DmaRequest>::take();
    request->tag.purpose = purpose;
    request->tag.operation = {};
    request->tag.wait = request->tag.walked = 0;
    request->tag.ordering = {};
    request->tag.packed_length = 0;
    request->tag.writes_back = request->tag.is_hollow = false;
    request->region.directory = location.directory;
    request->region.region = location.region;
    request->region.page_shift = location.page_shift;
    request->answered_at = kNever;
    return request;
  }
  void recycle() {
    frame = {};
    Transaction::recycle();
  }

  EmbeddedTag<DmaTag> tag;
  EmbeddedTag<RegionTag> region;
  FrameRef frame;  ///< Keeps the data alive, if it lies in a frame.
  Time answered_at = kNever;
  DrainBarrier::Ticket ticket = 0;
  DmaDone done;
};

/// Null if it has none. A payload's list of extensions lies elsewhere in memory, which this spares.
inline DmaTag* dma_tag_of(Payload& payload) {
  if (&typeid(payload) == &typeid(DmaRequest)) [[likely]]
    return &static_cast<DmaRequest&>(payload).tag;
  return payload.get_extension<DmaTag>();
}

}  // namespace pvrdma
