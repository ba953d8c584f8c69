#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <tlm>

#include "model/core/operation.h"
#include "model/core/time.h"
#include "model/sockets.h"

namespace pvrdma {

class TargetPort;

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
  memory_key,  ///< As context.
};

inline constexpr auto kDmaPurposeNames = std::to_array<std::string_view>(
    {"none", "command", "page_directory", "page_table", "context", "send_index", "send_wqe",
     "recv_index", "recv_wqe", "payload", "cqe", "cq_index", "event_ring", "msix", "memory_key"});

/// Lets a client keep many writes in the DMA engine at once. A module that stands in for the engine
/// and ignores this gets one at a time.
struct WriteOrdering {
  // From the client.
  bool passes_writes = false;  ///< A read need not wait for earlier writes.
  /// If this write fails, nothing more leaves until a request comes that `resumes`. Meanwhile the
  /// client may cancel or amend the writes that are queued.
  bool halts_on_failure = false;
  bool resumes = false;
  bool cancelled = false;

  // From the engine.
  bool queued = false;      ///< No later write of any client can overtake it.
  bool translated = false;  ///< Its page has been found.

  /// From the client: written in place of the data, unless it is empty.
  std::span<const std::uint8_t> amendment;
};

/// The DMA engine's own record of a request that it holds.
struct EngineRecord {
  enum class State : std::uint8_t { translating, ready, failed };

  State state = State::ready;
  std::uint32_t resets = 0;  ///< How many the engine had seen when the request came.
  Time ready_at = 0;
  TargetPort* client = nullptr;
  tlm::tlm_generic_payload* original = nullptr;  ///< Of an amended copy.
};

/// An ignorable extension on every DMA transaction.
struct DmaTag : tlm::tlm_extension<DmaTag> {
  DmaPurpose purpose = DmaPurpose::none;
  bool writes_back = false;  ///< A TLM_IGNORE_COMMAND that costs what a write does.
  /// Its data means nothing, and need be neither read nor stored.
  bool is_hollow = false;
  /// Only the link knows when a posted write lands, so it reports this milestone then.
  Stage stage = Stage::payload_write;
  OperationId operation;
  std::uint32_t max_read_request = 512;  ///< The function's MRRS, in bytes.
  /// Of a read of WQEs, unless zero: the lines that they fill, which is all that the link carries.
  std::uint32_t packed_length = 0;
  /// Queueing so far. The link adds its own, and the adapter reads the sum when a read returns.
  Time wait = 0;
  Time walked = 0;  ///< When its page walk ended, if it needed one.
  WriteOrdering ordering;
  EngineRecord engine;

  tlm::tlm_extension_base* clone() const override { return new DmaTag(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const DmaTag&>(other);
  }
};

/// How many bytes of the transaction cross the link.
inline std::uint32_t carried_length(const tlm::tlm_generic_payload& payload, const DmaTag& tag) {
  return tag.packed_length != 0 ? tag.packed_length : payload.get_data_length();
}

}  // namespace pvrdma
