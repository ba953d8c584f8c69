#pragma once

#include <cstdint>
#include <span>
#include <tlm>
#include <vector>

#include "model/core/callback.h"
#include "model/core/embedded_tag.h"
#include "model/core/frame.h"
#include "model/dma/dma_tag.h"
#include "model/dma/location.h"

namespace pvrdma {

struct DmaResult {
  bool ok = true;
  Time at = 0;      ///< When the data is on chip.
  Time wait = 0;    ///< Queueing on the way.
  Time walked = 0;  ///< When its page walk ended, if it needed one.
  std::span<const std::uint8_t> data;
};

using DmaDone = Callback<const DmaResult&>;

/// One pooled DMA transaction, with what the engine needs to see it through.
class Transfer : public tlm::tlm_generic_payload {
 public:
  enum class Kind : std::uint8_t { fetch, read, ordered_read, write };
  enum class State : std::uint8_t { translating, ready, failed, answered };

  /// The caller holds one reference.
  static Transfer& allocate();

  /// Points the transaction at storage of its own.
  std::uint8_t* own_data(std::size_t size) {
    if (storage_.size() < size) storage_.resize(size);
    return storage_.data();
  }

  /// Of a write that is still queued.
  void cancel() {
    state = State::failed;
    done = {};
  }

  EmbeddedTag<DmaTag> tag;
  Kind kind = Kind::fetch;
  State state = State::ready;
  std::uint8_t ticket = 0;
  Location location;
  Time ready_at = 0;
  DmaResult result;
  DmaDone done;
  FrameRef frame;  ///< Keeps the data alive, if it lies in a frame.

 private:
  Transfer() { set_extension<DmaTag>(&tag); }

  std::vector<std::uint8_t> storage_;
};

}  // namespace pvrdma
