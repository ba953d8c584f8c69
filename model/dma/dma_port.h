#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/core/delay_line.h"
#include "model/core/drain_barrier.h"
#include "model/dma/dma_request.h"
#include "model/tlm/initiator_port.h"

namespace pvrdma {

/// A module's socket to the DMA engine, named "dma". Its writes land in the order of the calls.
///
/// No access may cross a multiple of kMaxDmaBurst. A callback never runs inside the call that
/// was given it.
class DmaPort {
 public:
  InitiatorPort::Socket& socket() { return port_.socket; }

  /// Reads a descriptor. `done` runs when the data is on chip, and in the order of the calls.
  void fetch(DmaPurpose purpose, std::uint64_t address, std::uint32_t size, const DmaDone& done,
             std::uint32_t packed_length = 0);
  /// Takes the time and link share of reading or writing this much on-chip state.
  void swap_context(std::uint32_t size, bool writes_back, const DmaDone& done);
  /// Looks at host memory outside simulated time. False if the platform cannot.
  bool peek(std::uint64_t address, std::span<std::uint8_t> into);
  /// Reads payload into `frame`. To save an event, `done` may run before the time that it is told.
  void read(const Location& from, std::span<std::uint8_t> into, const FrameRef& frame,
            bool after_writes, const DmaDone& done);

  // Writes are posted, so only a failure is reported. Nothing behind a failed write leaves before
  // its callback has run, which may cancel or amend the unfinished writes.

  /// Writes a copy of `bytes`, which is `operation`'s cqe_write milestone when it lands. Returns
  /// false if a later write of another module could still overtake it.
  bool post(DmaPurpose purpose, std::uint64_t address, std::span<const std::uint8_t> bytes,
            OperationId operation = {}, const DmaDone& failed = {});
  /// Writes payload out of `frame`. Returns false if its page has yet to be found.
  bool write(const Location& to, std::span<const std::uint8_t> bytes, const FrameRef& frame,
             OperationId operation, const DmaDone& failed);

  /// The writes of one purpose that have had no response.
  std::vector<DmaRequest*> unfinished_writes(DmaPurpose purpose);
  /// What an unfinished write is going to write.
  static std::span<const std::uint8_t> data_to_write(const DmaRequest& write);
  /// `bytes` are as many as it had.
  static void amend(DmaRequest& write, std::span<const std::uint8_t> bytes);
  static void cancel(DmaRequest& write);

  /// Counts of writes, by which to tell when one has ended and its callback has run.
  std::uint64_t writes_begun() const { return writes_ended_ + writes_.size(); }
  std::uint64_t writes_ended() const { return writes_ended_; }
  std::uint64_t unfinished_write_bytes() const { return unfinished_write_bytes_; }
  /// Rings `waiter` when the next write ends.
  void await_write(Alarm& waiter);
  /// Every access is inside it from being asked for until it has ended.
  DrainBarrier& accesses() { return accesses_; }

 private:
  using Request = PayloadRef<DmaRequest>;

  Request start(DmaPurpose purpose, const Location& location, const DmaDone& done);
  void start_write(const Request& request, std::uint64_t address, std::span<std::uint8_t> data);
  void send(DmaRequest& request);
  void send_fetch(Request request);
  void send_in_order(const Request& request);
  void send_held();
  void on_response(DmaRequest& request, Time at);
  void deliver(DmaRequest& request);
  void end_write(DmaRequest& write);

  InitiatorPort port_{"dma", [this](Payload& payload, Time at) {
                        on_response(static_cast<DmaRequest&>(payload), at);
                      }};
  DelayLine<Request> deliveries_{[this](Request& request) { deliver(*request); }};
  Fifo<Request> fetches_;
  alignas(kCacheLine) DrainBarrier accesses_;
  bool sending_ = false;
  /// Sent, but the engine had not queued it when the call returned, so nothing may follow it yet.
  const DmaRequest* unqueued_ = nullptr;
  std::uint64_t writes_ended_ = 0;
  std::uint64_t unfinished_write_bytes_ = 0;
  Fifo<Request> writes_;
  Fifo<Request> held_;
  std::vector<Alarm*> write_waiters_;
};

}  // namespace pvrdma
