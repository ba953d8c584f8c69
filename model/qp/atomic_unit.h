#pragma once

#include <cstdint>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/qp/connection.h"

namespace pvrdma {

/// Executes the adapter's atomics one at a time, each a DMA read and then a write. The QP of one
/// that is waiting executes nothing else.
class AtomicUnit {
 public:
  explicit AtomicUnit(Datapath& path);

  void submit(Connection& connection, const Inbound& inbound);

 private:
  struct Job {
    ConnectionRef connection;
    roce::Headers request;
    OperationId operation;
    Time submitted = 0;
  };

  /// Null if the job is void. Otherwise the path's memory access holds the operand.
  Connection* prepare(const Job& job);
  void start();
  void on_operand(const DmaResult& result);
  void finish();
  void release(Connection& connection);

  Datapath& path_;
  Fifo<Job> jobs_;
  FrameRef operand_;
  bool operand_ok_ = false;
  Time started_ = 0;
  Alarm alarm_{[this] { finish(); }};
  Meter usage_;
};

}  // namespace pvrdma
