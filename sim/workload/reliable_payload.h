#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/core/fifo.h"
#include "sim/workload/payload.h"

namespace pvrdma::sim {

/// Checks each DMA write as it lands: a QP's bytes must come once, in order, and in their place.
class ReliablePayload : public Payload {
 public:
  using Landed = std::function<void(const Message&)>;

  /// `landed` hears of each WRITE when its last byte is visible.
  ReliablePayload(Testbed& testbed, const Channel& channel, Tally& tally, Landed landed);

  void prepare(const Message& message, SendRequest& request) override;
  std::optional<Message> receive(std::uint32_t qp, std::uint32_t count,
                                 const abi::Cqe& cqe) override;
  void complete(std::uint32_t qp, std::uint32_t sequence) override;

 private:
  struct Expected {
    Message message;
    std::uint32_t source = 0;
    std::uint32_t sink = 0;
  };
  struct Cursor {
    Fifo<Expected> landing;
    std::uint32_t landed = 0;  ///< Bytes of the first.
    Fifo<Expected> unreceived;
  };

  void on_write(std::uint64_t offset, std::span<const std::uint8_t> bytes);
  void verify(const Expected& expected, std::uint32_t position,
              std::span<const std::uint8_t> bytes);
  void require_landed(std::uint32_t qp, std::uint32_t sequence) const;

  Landed landed_;
  /// Messages up to this size reach their buffer by the CPU, not by DMA.
  std::uint32_t copied_up_to_;
  std::vector<Cursor> cursors_;
};

}  // namespace pvrdma::sim
