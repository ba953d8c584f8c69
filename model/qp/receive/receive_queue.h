#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/core/fifo.h"
#include "model/objects/objects.h"
#include "model/qp/common/qp_context.h"
#include "model/qp/common/qp_errors.h"
#include "model/qp/common/work_queue.h"
#include "model/qp/common/work_request.h"
#include "model/qp/completion/completion_path.h"

namespace pvrdma {

/// Brings receive WQEs to the responders of one QP, or of all that share an SRQ.
class ReceiveQueue : public WorkQueue {
 public:
  enum class Supply : std::uint8_t { taken, coming, none };

  /// What all receive queues share.
  struct Services {
    QpEnvironment& env;
    FetchSlots& fetch_slots;
    CompletionPath& completions;
    QpErrors& errors;
    /// A QP that was told of a coming WQE may try again.
    std::function<void(std::uint32_t handle)> on_supply;
  };

  explicit ReceiveQueue(const Services& services)
      : WorkQueue(services.env, services.fetch_slots, DmaPurpose::recv_index, DmaPurpose::recv_wqe),
        services_(services) {}

  void serve(const QueuePair& owner);
  void serve(SharedReceiveQueue& shared);
  void detach();

  /// The queue is empty only if an index read that began after `arrival` says so, since a post can
  /// come without a doorbell.
  Supply take(Time arrival, RecvWqe& wqe);
  /// After `coming`: asks for one call of on_supply.
  void await_supply(const QpContext& taker) { waiters_.emplace_back(taker); }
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

  const Services& services_;
  const QueuePair* owner_ = nullptr;
  SharedReceiveQueue* shared_ = nullptr;
  Fifo<RecvWqe> ready_;
  std::uint32_t taken_ = 0;
  std::uint32_t takers_ = 0;
  std::vector<QpRef<const QpContext>> waiters_;
};

}  // namespace pvrdma
