#pragma once

#include <cstdint>
#include <span>

#include "model/core/scope.h"
#include "model/qp/receive/receive_context.h"
#include "model/qp/transmit/send_work.h"
#include "model/slice/slice.h"

namespace pvrdma {

/// Carries BAR2 writes to the slice, and the work that it finds to the queues.
class DoorbellPath {
 public:
  DoorbellPath(const QpEnvironment& env, Slice& slice, const SendContexts& sends,
               SendWork& send_work, const ReceiveContexts& receives,
               const SlotTable<ReceiveQueue>& shared_queues);

  void write_uar(std::uint32_t offset, std::span<const std::uint8_t> bytes);
  void on_work(QueueWork work);
  void on_reject(const Reject& reject) const;

 private:
  void write_indexed(std::uint32_t page, std::uint32_t in_page,
                     std::span<const std::uint8_t> bytes);
  /// Null if there is no such QP, or it is in RESET.
  const QueuePair* live_qp(std::uint32_t handle) const;
  /// The queue that a doorbell is for, if it exists and the page may ring it.
  WorkQueue* owned_queue(const UarWrite& write) const;

  const QpEnvironment& env_;
  Slice& slice_;
  const SendContexts& sends_;
  SendWork& send_work_;
  const ReceiveContexts& receives_;
  const SlotTable<ReceiveQueue>& shared_queues_;
  Signal work_signal_;
  Signal handle_signal_;
};

}  // namespace pvrdma
