#pragma once

#include <string>

#include "model/qp/common/context_cache.h"
#include "model/qp/common/packets.h"
#include "model/qp/completion/completion_path.h"
#include "model/qp/transmit/send_context.h"
#include "model/qp/transmit/wqe_table.h"

namespace pvrdma {

/// Ends send WQEs in order: completes them, and hands their slots back.
class Retirement {
 public:
  Retirement(QpEnvironment& env, const ContextCache& cache, WqeTable& wqes,
             CompletionPath& completions, QpErrors& errors)
      : env_(env), cache_(cache), wqes_(wqes), completions_(completions), errors_(errors) {}

  /// Completes the WQEs that are wholly acknowledged. A datagram has no `response`.
  void retire_acknowledged(SendContext& context, const Inbound* response);
  /// Completes the oldest WQE. A failure stops the send queue, or the whole of a connected QP.
  void finish_oldest(SendContext& context, abi::WcStatus status);
  /// The same, with a diagnostic.
  void fail_oldest(SendContext& context, abi::WcStatus status, const std::string& reason);
  void flush(SendContext& context);
  /// In SQD, ends the drain if nothing is in flight.
  void check_drained(SendContext& context) {
    if (context.qp->attr.sq_draining != 0) report_if_drained(context);
  }
  /// Says what is wrong with a WQE.
  void diagnose(const SendContext& context, const std::string& reason) const;

 private:
  void report_ack(const SendContext& context, const Inbound& response) const;
  void retire(SendContext& context, abi::WcStatus status);
  void stop(SendContext& context);
  void report_if_drained(SendContext& context);

  QpEnvironment& env_;
  const ContextCache& cache_;
  WqeTable& wqes_;
  CompletionPath& completions_;
  QpErrors& errors_;
};

}  // namespace pvrdma
