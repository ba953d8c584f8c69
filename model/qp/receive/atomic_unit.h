#pragma once

#include <cstdint>
#include <functional>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/qp/common/payload_writer.h"
#include "model/qp/receive/replies.h"

namespace pvrdma {

/// Executes the adapter's atomics one at a time, each a DMA read and then a write. The QP of one
/// that is waiting executes nothing else.
class AtomicUnit {
 public:
  /// `on_done` is told when a QP may execute requests again.
  AtomicUnit(QpEnvironment& env, PayloadWriter& writer, Replies& replies,
             std::function<void(ReceiveContext&)> on_done);

  void submit(ReceiveContext& context, const Inbound& inbound);

 private:
  struct Job {
    ReceiveRef context;
    roce::Headers request;
    OperationId operation;
    Time submitted = 0;
  };

  /// Null if the job is void. Otherwise the environment's memory access holds the operand.
  ReceiveContext* prepare(const Job& job);
  void start();
  void on_operand(const DmaResult& result);
  void finish();
  void release(ReceiveContext& context);

  QpEnvironment& env_;
  PayloadWriter& writer_;
  Replies& replies_;
  std::function<void(ReceiveContext&)> on_done_;
  Fifo<Job> jobs_;
  FrameRef operand_;
  bool operand_ok_ = false;
  Time started_ = 0;
  Alarm alarm_{[this] { finish(); }};
  Count atomics_{env_.scope, "roce.atomics"};
  Meter usage_;
};

}  // namespace pvrdma
