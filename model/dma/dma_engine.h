#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <systemc>
#include <vector>

#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/fence.h"
#include "model/core/scope.h"
#include "model/dma/dma_params.h"
#include "model/dma/page_walker.h"
#include "model/dma/transfer.h"

namespace pvrdma {

struct AddressRange {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  constexpr bool contains(std::uint64_t address) const { return address - base < size; }
};

/// What configuration space lets the function do as a bus master.
struct BusSettings {
  bool bus_master = true;
  std::uint32_t max_read_request = 512;
  std::array<AddressRange, 3> own_bars{};  ///< DMA into these is refused.
};

/// The function's one way to host memory. All writes leave through one queue, in order.
///
/// No access may cross a multiple of kMaxDmaBurst. A callback never runs inside the call that
/// was given it.
class DmaEngine : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<DmaEngine> socket{"socket"};

  DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params, const Scope& scope);

  void configure(const BusSettings& settings) { bus_ = settings; }

  /// Reads a descriptor. `done` runs when the data is on chip, and in the order of the calls.
  void fetch(DmaPurpose purpose, std::uint64_t address, std::uint32_t size, const DmaDone& done);
  /// Writes a copy of `bytes`, which is `operation`'s cqe_write milestone when it lands.
  void post(DmaPurpose purpose, std::uint64_t address, std::span<const std::uint8_t> bytes,
            OperationId operation = {}, const DmaDone& failed = {});

  /// Reads payload into `frame`. To save an event, `done` may run before the time that it is told.
  /// An ordered read does not pass earlier writes.
  void read(const Location& from, std::span<std::uint8_t> into, const FrameRef& frame, bool ordered,
            const DmaDone& done);
  /// Writes payload out of `frame`. Returns false if its page has yet to be found.
  bool write(const Location& to, std::span<const std::uint8_t> bytes, const FrameRef& frame,
             OperationId operation, const DmaDone& failed);

  /// Writes are posted, so only a failure is reported. Nothing behind a failed write leaves before
  /// its callback has run, which may change or cancel what is queued.
  void for_each_queued_write(const std::function<void(Transfer&)>& visit);
  /// Counts of the ordered queue, by which to tell when a write has left it.
  std::uint64_t ordered_submitted() const { return ordered_left_ + ordered_.size(); }
  std::uint64_t ordered_left() const { return ordered_left_ - (failure_pending_ ? 1 : 0); }

  /// Every access is inside it from being asked for until it has ended.
  Fence& fence() { return fence_; }
  /// Bytes of writes that the link has yet to take.
  std::uint64_t queued_write_bytes() const { return queued_write_bytes_; }
  /// Rings `waiter` when the next write leaves the queue.
  void await_write(Alarm& waiter);

 private:
  Transfer& prepare(Transfer::Kind kind, DmaPurpose purpose, const Location& location,
                    std::size_t size, const DmaDone& done);
  /// Returns false if it waits for a page walk.
  bool submit(Transfer& transfer);
  void on_translated(Transfer& transfer, std::optional<std::uint64_t> page);
  void enqueue_read(Transfer& transfer);
  Fifo<Transfer*>* next_queue();
  void issue();
  void wake_write_waiters();
  bool is_allowed(const Transfer& transfer) const;
  void send(Transfer& transfer, Time at);
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void end_request(Time at);
  void on_response(Transfer& transfer, Time at);
  void answer(Transfer& transfer, bool ok, Time at);
  void finish(Transfer& transfer);

  DmaParams params_;
  Scope scope_;
  BusSettings bus_;
  ByteClock copy_time_;
  PageWalker walker_;
  Fifo<Transfer*> reads_;
  Fifo<Transfer*> ordered_;
  Fifo<Transfer*> fetches_;  ///< In the order in which they are delivered.
  DelayLine<Transfer*> deliveries_{[this](Transfer* transfer) { finish(*transfer); }};
  Alarm issue_alarm_{[this] { issue(); }};
  Resource issue_slot_;
  Fence fence_;
  std::vector<Alarm*> write_waiters_;
  std::uint64_t ordered_left_ = 0;
  bool failure_pending_ = false;
  const tlm::tlm_generic_payload* open_request_ = nullptr;  ///< Sent, and no END_REQ yet.
  Time request_ended_ = 0;
  std::uint64_t queued_write_bytes_ = 0;
  unsigned reads_in_a_row_ = 0;
  bool issuing_ = false;
  Count read_count_;
  Count write_count_;
  Signal reading_;
  Signal writing_;
  Signal address_;
  Signal reads_in_flight_;
};

}  // namespace pvrdma
