#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "model/core/delay_line.h"
#include "model/core/fifo.h"
#include "model/core/frame.h"
#include "model/core/scope.h"
#include "model/qp/common/payload_writer.h"
#include "model/qp/receive/replies.h"

namespace pvrdma {

/// Executes atomics, each a DMA read and then a write. One holds a lock on its address meanwhile,
/// and there are qp.atomic_locks of them. The QP of one that is waiting executes nothing else.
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
    Time started = 0;
    std::uint64_t writes_before = kNever;  ///< The count of writes when its read began.
    std::uint64_t bus_address = 0;
    FrameRef operand;
    bool operand_ok = false;
  };
  /// The jobs on one address. The first has the lock, or waits for one.
  using Line = Fifo<Job>;

  /// Null if the job is void. Otherwise the environment's memory access holds the operand.
  ReceiveContext* prepare(const Job& job);
  void grant_locks();
  void start(std::uint64_t address);
  void read_operand(std::uint64_t address, Job& job);
  void on_operand(std::uint64_t address, const DmaResult& result);
  void finish(std::uint64_t address);
  void apply(ReceiveContext& context, const Job& job);
  bool is_stale(const Job& job) const;
  void note_write(std::uint64_t bus_address);
  void pass_on(std::uint64_t address);
  void release(ReceiveContext& context);

  QpEnvironment& env_;
  PayloadWriter& writer_;
  Replies& replies_;
  std::function<void(ReceiveContext&)> on_done_;
  std::unordered_map<std::uint64_t, Line> lines_;
  Fifo<std::uint64_t> awaiting_lock_;
  std::uint64_t free_locks_;
  std::uint64_t writes_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> last_writes_;  ///< That count, by bus address.
  DelayLine<std::uint64_t> finishing_{[this](std::uint64_t address) { finish(address); }};
  Count atomics_{env_.scope, "roce.atomics"};
  Meter usage_;
};

}  // namespace pvrdma
