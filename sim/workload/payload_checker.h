#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/core/fifo.h"
#include "sim/measure/tally.h"
#include "sim/workload/layout.h"
#include "sim/workload/message.h"
#include "sim/workload/place_ledger.h"
#include "sim/workload/registered_buffer.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

/// The memory of a channel, and the check of each DMA write as it lands there: a QP's bytes must
/// come once, in order, and in their place. Where QPs share the sink, order is not checked.
class PayloadChecker {
 public:
  using Landed = std::function<void(const Message&)>;

  /// `landed` hears of each WRITE when its last byte is visible; in a shared sink, only of the
  /// last.
  PayloadChecker(Testbed& testbed, const Channel& channel, Tally& tally, Landed landed);

  /// Gives a request its opcode and operands.
  void prepare(const Message& message, SendRequest& request) const;
  /// These are the next bytes that its QP will bring.
  void expect(const Message& message);
  /// Checks what the QP's `count`th receive brought. Nothing, if it is wrong.
  std::optional<Message> receive(std::uint32_t qp, std::uint32_t count, const abi::Cqe& cqe);
  /// The requester has seen it succeed.
  void complete(std::uint32_t qp, std::uint32_t sequence);

  /// Messages that are expected, and have not landed or, being SENDs, have not been received.
  std::uint64_t awaited() const { return awaited_; }
  /// How many messages' worth of those has landed.
  double partly_landed() const {
    return partial_bytes_ == 0 ? 0 : static_cast<double>(partial_bytes_) / receive_size_;
  }

  abi::Sge receive_buffer(std::uint32_t qp, std::uint32_t count) const {
    return sink_.sge(layout_.sink_offset(qp, count), receive_size_);
  }

 private:
  struct Expected {
    Message message;
    std::uint32_t position = 0;  ///< Among the QP's arrivals; but for a datagram, its sequence.
    std::uint64_t source = 0;
    std::uint64_t sink = 0;
  };
  struct Cursor {
    Fifo<Expected> landing;
    std::uint32_t landed = 0;  ///< Bytes of the first, with any header.
    std::uint32_t expected = 0;
    Fifo<Expected> unreceived;
  };

  std::uint64_t source_offset(const Message& message) const;
  void on_write(std::uint64_t offset, std::span<const std::uint8_t> bytes);
  void on_shared_write(std::uint64_t offset, std::span<const std::uint8_t> bytes);
  /// What an atomic must have found, given what it says that it has.
  std::uint64_t old_value(const Message& message, std::span<const std::uint8_t> bytes);
  void verify(const Expected& expected, std::uint32_t position,
              std::span<const std::uint8_t> bytes);
  void require_landed(std::uint32_t qp, std::uint32_t position) const;
  void report_wrong(std::uint32_t qp, std::uint32_t sequence, const std::string& what) const;

  Testbed& testbed_;
  const Channel& channel_;
  Tally& tally_;
  Landed landed_;
  Layout layout_;
  std::uint32_t header_size_;  ///< Of the network header that comes before a datagram.
  std::uint32_t receive_size_;
  /// Messages up to this size reach their buffer by the CPU, not by DMA.
  std::uint32_t copied_up_to_;
  bool compares_;  ///< Without payload, only an atomic brings bytes that mean something.
  RegisteredBuffer source_;
  RegisteredBuffer sink_;
  PlaceLedger places_;
  CountLedger counts_;
  std::vector<Cursor> cursors_;
  std::uint64_t awaited_ = 0;
  std::uint64_t partial_bytes_ = 0;
};

}  // namespace pvrdma::sim
