#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "model/core/fifo.h"
#include "model/core/monitor.h"
#include "sim/workload/message.h"

namespace pvrdma::sim {

/// Follows every copy of each datagram until it is received or dropped. No time limit is involved,
/// so a late datagram is never called lost, and one that vanishes unreported is a stall.
class DatagramTracker : public Observer {
 public:
  /// Called from inside the model, so it must not post.
  class Sender {
   public:
    virtual ~Sender() = default;
    /// A copy has taken the QP's next receive.
    virtual void on_received(const Message& message) = 0;
    /// No copy is on its way any more.
    virtual void on_gone(const Message& message, bool lost) = 0;
  };

  explicit DatagramTracker(Monitor& monitor);
  ~DatagramTracker() override;
  DatagramTracker(const DatagramTracker&) = delete;
  DatagramTracker& operator=(const DatagramTracker&) = delete;

  /// Every datagram of a QP must be followed, in order.
  void follow(OperationId operation, const Message& message, Sender& sender);
  /// The QP's handle may then be used again.
  void forget(std::uint32_t node, std::uint32_t qp) { queues_.erase({node, qp}); }

  void on_fate(OperationId operation, Fate fate) override;

 private:
  struct Datagram {
    Message message;
    std::uint32_t copies = 1;
  };
  struct Queue {
    Sender* sender = nullptr;
    Fifo<Datagram> datagrams;  ///< From the oldest that is on its way.
  };

  Monitor& monitor_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Queue> queues_;  ///< By node and handle.
};

}  // namespace pvrdma::sim
