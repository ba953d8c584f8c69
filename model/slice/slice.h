#pragma once

// The seam between the adapter and its doorbell and CQ logic, which may be TLM or RTL.

#include <cstdint>
#include <functional>
#include <memory>

#include "model/core/scope.h"
#include "model/slice/slice_factory.h"
#include "model/slice/slice_params.h"

namespace pvrdma {

/// A 32-bit write to BAR2.
struct UarWrite {
  std::uint32_t page = 0;
  std::uint32_t word = 0;  ///< Its offset in the page over 4: 0 QP, 1 CQ, 2 SRQ; 3 is none.
  std::uint32_t data = 0;
  bool operator==(const UarWrite&) const = default;
};

enum class ObjectKind : std::uint8_t { qp, cq, srq };

/// Sets up or removes an object.
struct SliceSetup {
  ObjectKind kind = ObjectKind::qp;
  std::uint32_t handle = 0;
  bool present = false;
  std::uint32_t owner_page = 0;
  std::uint32_t size_log2 = 0;  ///< Of a CQ's entries.
  bool no_index_write = false;  ///< Of a CQ.
  bool operator==(const SliceSetup&) const = default;
};

/// The width of a completion's tag, which the slice only carries.
inline constexpr unsigned kCompletionTagBits = 24;

struct SliceCompletion {
  std::uint32_t cq = 0;
  std::uint32_t tag = 0;
  bool solicited = false;  ///< A solicited receive, or any error.
  bool operator==(const SliceCompletion&) const = default;
};

struct IndexRead {
  std::uint32_t cq = 0;
  std::uint32_t token = 0;  ///< Echoed in the reply.
  bool operator==(const IndexRead&) const = default;
};

struct IndexReply {
  IndexRead read;
  std::uint32_t consumer = 0;  ///< As the driver wrote it, so perhaps nonsense.
  bool operator==(const IndexReply&) const = default;
};

enum class QueueKind : std::uint8_t { send, receive, shared_receive };

struct QueueWork {
  QueueKind kind = QueueKind::send;
  std::uint32_t handle = 0;
  bool operator==(const QueueWork&) const = default;
};

enum class RejectReason : std::uint8_t { unknown_handle, wrong_owner, malformed };

struct Reject {
  UarWrite write;
  RejectReason reason = RejectReason::unknown_handle;
  bool operator==(const Reject&) const = default;
};

/// What the slice decides. Each call happens at the simulated time of the decision, never from
/// inside a call to the slice, and may call the slice.
class SliceClient {
 public:
  virtual ~SliceClient() = default;

  virtual void on_work(QueueWork work) = 0;
  virtual void on_reject(const Reject& reject) = 0;
  /// Once for each set-up, in order, after the doorbells and completions that came before it.
  /// Nothing more comes out for a CQ that it removed.
  virtual void on_setup_done() = 0;

  // Each completion ends in one on_cqe_write or one on_cqe_dropped; those of a CQ keep their order.
  /// `phase` is true on the ring's first lap.
  virtual void on_cqe_write(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot,
                            bool phase) = 0;
  /// The CQ is gone, or has overflowed.
  virtual void on_cqe_dropped(std::uint32_t cq, std::uint32_t tag) = 0;
  virtual void on_index_write(std::uint32_t cq, std::uint32_t producer) = 0;
  /// The client answers each, in order, with Slice::index_reply.
  virtual void on_index_read(IndexRead read) = 0;
  virtual void on_notify(std::uint32_t cq) = 0;
  /// Once for a CQ, which takes no more entries.
  virtual void on_overflow(std::uint32_t cq) = 0;
};

/// Inputs arrive at the present time and queue at their port until the slice takes them.
class Slice {
 public:
  virtual ~Slice() = default;

  virtual void doorbell(UarWrite write) = 0;
  virtual void set_up(const SliceSetup& setup) = 0;
  virtual void complete(SliceCompletion completion) = 0;
  virtual void index_reply(IndexReply reply) = 0;
  /// While false, work stays in the slice and its doorbells coalesce. It starts true. Like any
  /// input it is seen at the first clock edge after the present, so one more on_work may come.
  virtual void set_scheduler_ready(bool ready) = 0;
  /// While false, every output of the CQ unit waits. It starts true, and is seen as the other is.
  virtual void set_dma_ready(bool ready) = 0;
  /// Forgets every object and everything queued or in flight, with no further output. Reads from
  /// before it must not be answered.
  virtual void reset() = 0;
};

/// How many handles and pages the adapter may use. A set-up takes one more cycle for each handle
/// that it is the first to skip.
struct SliceLimits {
  std::uint32_t qps = 0;
  std::uint32_t cqs = 0;
  std::uint32_t srqs = 0;
  std::uint32_t uar_pages = 0;
  std::uint32_t cq_entries = 0;
};

}  // namespace pvrdma
