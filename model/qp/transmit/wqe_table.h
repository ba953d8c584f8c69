#pragma once

#include <cstdint>
#include <optional>

#include "model/qp/common/context_cache.h"
#include "model/qp/transmit/send_context.h"
#include "model/roce/packet.h"

namespace pvrdma {

/// The WQEs that are kept on chip while their responses are awaited: READs and atomics for where
/// the data goes, and signalled requests for their CQE. One that starts while the table is full is
/// read again when its response comes.
class WqeTable {
 public:
  WqeTable(const QpEnvironment& env, ContextCache& cache);

  /// The requester's current WQE starts.
  void admit(SendContext& context) {
    if (counts_) place(context, *counts_);
  }
  /// Whether the WQEs that this response is for are on chip. If not, the QP is resumed later.
  bool has_wqes_for(SendContext& context, const roce::Packet& response) {
    return !counts_ || refetch_for(context, response);
  }
  void retire(SendContext& context, const SendWqe& wqe) {
    if (wqe.residence != SendWqe::Residence::table) return;
    --used_;
    --context.wqes_in_table;
  }
  /// The QP is reset or destroyed.
  void forget(const SendContext& context) { used_ -= context.wqes_in_table; }

 private:
  struct Counts {
    explicit Counts(const Scope& scope)
        : hits(scope, "qp.wqe_hits"), misses(scope, "qp.wqe_misses") {}
    Count hits;
    Count misses;
  };

  void place(SendContext& context, Counts& counts);
  bool refetch_for(SendContext& context, const roce::Packet& response);

  const QpEnvironment& env_;
  ContextCache& cache_;
  std::uint64_t used_ = 0;
  std::optional<Counts> counts_;  ///< Without them, every WQE stays on chip.
};

}  // namespace pvrdma
