#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/abi/shared_region.h"
#include "model/abi/work.h"
#include "model/core/fifo.h"
#include "model/core/operation.h"
#include "model/objects/memory_access.h"
#include "model/qp/common/work_request.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// A request that ends the connection.
struct Refusal {
  std::uint8_t syndrome = 0;
  /// What the responder's owner is told: this event, or this status if a receive is in use.
  abi::EventType event = abi::EventType::qp_req_err;
  abi::WcStatus receive_status = abi::WcStatus::rem_inv_req_err;
  std::string reason;
};

Refusal access_refusal(std::string reason);
/// The responder's own receive WQE or memory is at fault.
Refusal operation_refusal(abi::WcStatus status, std::string reason);

/// Leaves `memory` with the pieces for `size` bytes from `offset` into a receive.
std::optional<Refusal> map_receive(const RecvWqe& receive, std::uint32_t offset, std::uint32_t size,
                                   MemoryAccess& memory);

/// The next packet of a READ's or an atomic's answer.
struct ResponsePacket {
  roce::Headers headers;  ///< But for the destination and the credits.
  abi::Sge source{};      ///< Empty for an atomic.
  OperationId operation;
};

/// The receiving half of a reliable connection: sequence, checks, and the READs and atomics that
/// it owes or may be asked for again.
class Responder {
 public:
  enum class Arrival : std::uint8_t { expected, duplicate, gap, ignored };

  void start_at(roce::Psn psn, roce::Psn msn = {}) {
    expected_ = psn;
    acknowledged_ = psn.previous();
    msn_ = msn;
  }
  roce::Psn expected() const { return expected_; }
  /// What an ACK names: the newest SEND or WRITE packet. Soft-RoCE takes an ACK of a READ's or an
  /// atomic's own PSN for its answer, and completes it with no data.
  roce::Psn acknowledged() const { return acknowledged_; }
  roce::Psn msn() const { return msn_; }

  /// Only the first packet after a gap is reported as one.
  Arrival classify(roce::Psn psn);
  /// After an RNR NAK, as after a gap, what follows is dropped in silence.
  void fall_silent() { silent_ = true; }

  // The checks of an expected packet, in order. Between the two, it gets its receive WQE.
  std::optional<Refusal> check_opcode(const roce::Packet& packet, const QueuePair& qp) const;
  /// Leaves `memory` with the pieces of a SEND, WRITE or atomic.
  std::optional<Refusal> check_memory(const roce::Packet& packet, const QueuePair& qp,
                                      const RecvWqe& receive, MemoryAccess& memory) const;
  void accept(const roce::Packet& packet, const QueuePair& qp, OperationId operation);
  /// The bytes accepted of the latest SEND or WRITE.
  std::uint32_t received() const { return received_; }

  /// The latest request was an atomic, and this is what it found.
  void finish_atomic(std::uint64_t original);
  /// A duplicate READ or atomic is answered again, if it is still remembered.
  void repeat(const roce::Packet& packet, std::uint32_t mtu, OperationId operation);
  bool owes_response() const { return owed_ > 0; }
  /// In order of PSN.
  ResponsePacket next_response(std::uint32_t mtu);
  void cancel_responses();

 private:
  struct Answer {
    roce::Psn first_psn;
    std::uint32_t packets = 0;
    roce::Psn msn;
    bool atomic = false;
    bool owed = false;
    bool sent_once = false;
    bool restarting = true;
    roce::Psn next_psn;
    abi::Sge rest{};
    std::uint64_t original = 0;
    OperationId operation;
  };

  std::optional<Refusal> check_write(const roce::Packet& packet, const QueuePair& qp,
                                     MemoryAccess& memory) const;
  std::optional<Refusal> check_read_or_atomic(const roce::Packet& packet, const QueuePair& qp,
                                              MemoryAccess& memory) const;
  void owe(Answer& answer);

  roce::Psn expected_;
  roce::Psn acknowledged_;
  roce::Psn msn_;
  bool silent_ = false;
  roce::Family in_progress_ = roce::Family::unknown;
  std::uint32_t received_ = 0;
  abi::Sge write_{};  ///< The whole of the WRITE in progress.
  Fifo<Answer> answers_;
  std::uint32_t owed_ = 0;
};

/// Whether a packet of a reliable connection, or a datagram, needs a new receive WQE.
constexpr bool takes_receive(const roce::OpcodeInfo& info) {
  return (info.family == roce::Family::send && info.has(roce::OpcodeInfo::kFirst)) ||
         (info.family == roce::Family::write && info.has(roce::OpcodeInfo::kImm)) ||
         info.family == roce::Family::datagram;
}

}  // namespace pvrdma
