#pragma once

#include <cstdint>
#include <optional>

#include "model/qp/common/qp_errors.h"
#include "model/qp/receive/ingress.h"
#include "model/qp/transmit/send_work.h"

namespace pvrdma {

/// What a change of QP state does to the work in progress of every part.
class QpStates final : public QpErrors {
 public:
  struct Parts {
    ContextCache& cache;
    WqeTable& wqes;
    PayloadWriter& writer;
    CompletionPath& completions;
    const SendContexts& sends;
    const SendEngines& engines;
    Retirement& retirement;
    Acknowledgements& acks;
    const ReceiveContexts& receives;
    const SlotTable<ReceiveQueue>& shared_queues;
    Replies& replies;
    ReceiveWork& receive_work;
    Ingress& ingress;
  };

  explicit QpStates(const Parts& parts) : parts_(parts) {}

  /// Forgets all work without a trace, and starts afresh for `qp`, which is null if there is none.
  void restart(std::uint32_t handle, QueuePair* qp) const;
  /// MODIFY_QP has stored the attributes in `mask`, and the new state.
  void on_modified(std::uint32_t handle, abi::QpState before, std::uint32_t mask) const;

  void fail(std::uint32_t handle, std::optional<abi::EventType> event) override;
  void fail_for_lost_write(std::uint32_t handle, std::optional<roce::Psn> request) override;

 private:
  void enter_error(std::uint32_t handle) const;

  Parts parts_;
};

}  // namespace pvrdma
