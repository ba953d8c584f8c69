#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/measure/tally.h"
#include "sim/workload/layout.h"
#include "sim/workload/testbed.h"

namespace pvrdma::sim {

struct Message {
  std::uint32_t qp = 0;        ///< Its index in the channel.
  std::uint32_t sequence = 0;  ///< Among the QP's messages.
  std::uint32_t size = 0;
  bool measured = false;
};

/// The memory of a channel, and the check that what arrives is what was sent.
class Payload {
 public:
  Payload(Testbed& testbed, const Channel& channel, Tally& tally);
  virtual ~Payload() = default;

  /// Gives a request its opcode and operands, and expects its bytes.
  virtual void prepare(const Message& message, SendRequest& request) = 0;
  /// Checks what the QP's `count`th receive brought. Nothing, if it is a duplicate or wrong.
  virtual std::optional<Message> receive(std::uint32_t qp, std::uint32_t count,
                                         const abi::Cqe& cqe) = 0;
  /// The requester has seen it succeed.
  virtual void complete(std::uint32_t /*qp*/, std::uint32_t /*sequence*/) {}
  /// Messages that have been prepared and have neither arrived nor been given up.
  std::uint64_t awaited() const { return awaited_; }

  abi::Sge receive_buffer(std::uint32_t qp, std::uint32_t count) const {
    return sink_region_.sge(layout_.sink_offset(qp, count), receive_size_);
  }

 protected:
  void report_wrong(std::uint32_t qp, std::uint32_t sequence, const std::string& what) const;

  Testbed& testbed_;
  const Channel& channel_;
  Tally& tally_;
  Layout layout_;
  std::uint32_t receive_size_;
  Buffer source_;
  Buffer sink_;
  MemoryRegion source_region_;
  MemoryRegion sink_region_;
  std::uint64_t awaited_ = 0;
};

}  // namespace pvrdma::sim
