#pragma once

#include <cstdint>
#include <vector>

#include "model/core/fifo.h"
#include "model/objects/objects.h"
#include "model/qp/connection_ref.h"
#include "model/qp/work_queue.h"
#include "model/qp/work_request.h"

namespace pvrdma {

/// Brings receive WQEs to the responders of one QP, or of all that share an SRQ.
class ReceiveQueue : public WorkQueue {
 public:
  enum class Supply : std::uint8_t { taken, coming, none };

  explicit ReceiveQueue(Datapath& path)
      : WorkQueue(path, DmaPurpose::recv_index, DmaPurpose::recv_wqe) {}

  void serve(Connection& owner);
  void serve(SharedReceiveQueue& shared);
  void detach();

  /// If a WQE is coming, `taker` is resumed when it may try again. The queue is empty only if an
  /// index read that began after `arrival` says so, since a post can come without a doorbell.
  Supply take(Connection& taker, Time arrival, RecvWqe& wqe);
  /// Packets that wait their turn say what they will need, so that the fetches overlap.
  void expect_takers(int change);
  /// Hands back the slots of all that were taken.
  void release_taken() { release(taken_); }
  std::uint32_t available() const { return posted() - taken_; }
  /// Completes all that is on chip with WR_FLUSH_ERR, and fetches the rest for the same.
  void flush();

 private:
  void start(const HostRing* ring);
  bool flushing() const;
  std::uint32_t room() const override;
  void on_wqe(std::uint32_t sequence, std::span<const std::uint8_t> bytes, Time wait) override;
  void on_news() override;
  void on_broken() override;
  std::string name() const override;

  Connection* owner_ = nullptr;
  SharedReceiveQueue* shared_ = nullptr;
  Fifo<RecvWqe> ready_;
  std::uint32_t taken_ = 0;
  std::uint32_t takers_ = 0;
  std::vector<ConnectionRef> waiters_;
};

}  // namespace pvrdma
