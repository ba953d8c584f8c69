#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tlm>

#include "model/core/operation.h"
#include "model/core/time.h"

namespace pvrdma {

/// No DMA transaction is longer than this, or crosses a multiple of it.
inline constexpr std::uint32_t kMaxDmaBurst = 4096;

/// What a DMA transaction is for.
enum class DmaPurpose : std::uint8_t {
  none,
  command,
  page_directory,
  page_table,
  context,     ///< TLM_IGNORE_COMMAND: costs what a read of its length does, and touches nothing.
  send_index,  ///< Read of the producer index, or write of the consumer index.
  send_wqe,
  recv_index,  ///< As send_index.
  recv_wqe,
  payload,
  cqe,
  cq_index,  ///< Write of the producer index, or read of the consumer index.
  event_ring,
  msix,
};

inline constexpr auto kDmaPurposeNames = std::to_array<std::string_view>(
    {"none", "command", "page_directory", "page_table", "context", "send_index", "send_wqe",
     "recv_index", "recv_wqe", "payload", "cqe", "cq_index", "event_ring", "msix"});

/// An ignorable extension on every DMA transaction, for a link that models time.
struct DmaTag : tlm::tlm_extension<DmaTag> {
  DmaPurpose purpose = DmaPurpose::none;
  std::uint32_t max_read_request = 512;  ///< The function's MRRS, in bytes.
  /// Only the link knows when a posted write lands, so it reports this milestone then.
  OperationId operation;
  Stage stage = Stage::payload_write;
  /// Queueing so far. The link adds its own, and the adapter reads the sum when a read returns.
  Time wait = 0;

  tlm::tlm_extension_base* clone() const override { return new DmaTag(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const DmaTag&>(other);
  }
};

}  // namespace pvrdma
