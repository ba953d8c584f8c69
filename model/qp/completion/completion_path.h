#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/abi/options.h"
#include "model/abi/work.h"
#include "model/core/alarm.h"
#include "model/core/drain_barrier.h"
#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/objects/objects.h"
#include "model/qp/common/qp_environment.h"
#include "model/qp/common/qp_errors.h"
#include "model/qp/completion/event_ring.h"
#include "model/slice/slice.h"

namespace pvrdma {

/// Keeps CQEs while the slice decides their place, and carries out its decisions by DMA.
class CompletionPath {
 public:
  CompletionPath(QpEnvironment& env, QpErrors& errors, InterruptLine& interrupt);

  /// `work` holds each completion until the slice has finished with it. `on_backlog` is told
  /// when completions have backed up behind stalled outputs, and when they no longer have.
  void connect(Slice& slice, DrainBarrier& work, std::function<void(bool)> on_backlog);
  /// Rings without pages stop the events.
  void attach_event_rings(HostRing async, HostRing notifications);

  /// `payload` is a message that travels in the CQE.
  void submit(std::uint32_t cq, const abi::Cqe& cqe, bool solicited, OperationId operation,
              std::span<const std::uint8_t> payload = {});
  void fail_receive(const QueuePair& qp, std::uint64_t wr_id, abi::WcStatus status);
  /// Turns the QP's successes that have not reached memory into LOC_PROT_ERR.
  void revoke_success(const QueuePair& qp);
  /// Appends to the async ring, behind the CQEs that are on their way.
  void raise(abi::EventType type, std::uint32_t handle);
  /// The slice has been reset.
  void reset();

  // What the slice decides.
  void write_cqe(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot, bool phase);
  void drop_cqe(std::uint32_t tag);
  void write_index(std::uint32_t cq, std::uint32_t producer);
  void read_index(IndexRead read);
  void notify(std::uint32_t cq);
  void overflow(std::uint32_t cq);

 private:
  struct Pending {
    std::array<std::uint8_t, abi::kMaxRecvInCqe>
        payload;  ///< At its end, so that it touches the CQE.
    abi::Cqe cqe;
    std::uint32_t payload_size;
    std::uint32_t cq;
    OperationId operation;
    std::optional<DrainBarrier::Ticket> ticket;  ///< While the tag is in use.
  };
  struct IndexQuery {
    IndexRead read;
    bool fetching = false;
  };

  void on_unwritable(std::uint32_t cq);
  void stop(CompletionQueue& queue);
  bool in_use(std::uint32_t tag) const;
  void free_tag(std::uint32_t tag);
  void reply_to_oldest(std::uint32_t consumer);
  void update_ready();
  void update_backlog();

  QpEnvironment& env_;
  QpErrors& qp_errors_;
  Slice* slice_ = nullptr;
  DrainBarrier* slice_work_ = nullptr;
  EventRing async_events_;
  EventRing notifications_;
  std::vector<Pending> pending_;
  std::vector<std::uint32_t> free_tags_;
  Fifo<std::uint32_t> unpublished_;  ///< Written, with the index still to come.
  Fifo<IndexQuery> queries_;
  std::uint32_t latest_tag_ = 0;
  std::vector<std::pair<std::uint32_t, std::uint64_t>>
      held_events_;  ///< Each with the tag that it waits for.
  std::uint32_t epoch_ = 0;
  Fifo<std::uint64_t> slots_;  ///< For each CQE, the count of ended writes that frees its slot.
  bool stalling_ = false;
  bool backlog_ = false;
  std::function<void(bool)> on_backlog_;
  Alarm write_alarm_{[this] { update_ready(); }};
  Count stalls_;
  Count written_;
  Count errors_;
  Count dropped_;
  Signal status_signal_;
  Signal qp_signal_;
};

}  // namespace pvrdma
