#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pvrdma {

/// The parts of a critical path, in the order in which they are shown.
enum class Stage : std::uint8_t {
  backlog,
  post,
  doorbell,
  context_fetch,
  index_fetch,
  wqe_fetch,
  schedule,
  pace,
  page_walk,
  payload_read,
  pause,
  transmit,
  wire,
  receive,
  recv_wqe_fetch,
  payload_write,
  ack,
  retry,
  cqe_write,
  interrupt,
  poll,
  stall,
  service,
};

inline constexpr auto kStageNames = std::to_array<std::string_view>(
    {"backlog",   "post",      "doorbell",       "context_fetch", "index_fetch", "wqe_fetch",
     "schedule",  "pace",      "page_walk",      "payload_read",  "pause",       "transmit",
     "wire",      "receive",   "recv_wqe_fetch", "payload_write", "ack",         "retry",
     "cqe_write", "interrupt", "poll",           "stall",         "service"});

constexpr std::string_view name_of(Stage stage) {
  return kStageNames[static_cast<std::size_t>(stage)];
}

/// The path of a SEND or WRITE forks at the responder. A measurement follows one branch.
// Four bytes, so that an OperationId has no padding and is copied in one piece.
// NOLINTNEXTLINE(performance-enum-size)
enum class Branch : std::uint32_t {
  none,        ///< Not part of any operation's critical path.
  trunk,       ///< Before the fork, and all of a READ or atomic up to its CQE.
  delivery,    ///< Into the responder's memory and receive CQ.
  completion,  ///< The ACK and the requester's CQE.
};

/// A send work request, as driver and device each derive it. A receive joins its sender's.
struct OperationId {
  std::uint32_t node = 0;
  std::uint32_t qp = 0;        ///< The handle.
  std::uint32_t sequence = 0;  ///< Requests posted to the send queue since it was last reset.
  Branch branch = Branch::none;

  explicit operator bool() const { return branch != Branch::none; }
  OperationId on(Branch other) const { return {node, qp, sequence, *this ? other : Branch::none}; }
};

}  // namespace pvrdma
