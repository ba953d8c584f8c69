#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "model/abi/registers.h"
#include "model/abi/ring.h"
#include "model/abi/shared_region.h"
#include "model/core/delay_line.h"
#include "sim/host/machine.h"

namespace pvrdma::sim {

/// A ring that the device fills and an interrupt handler drains.
class EventRing {
 public:
  EventRing(HostMemory& memory, std::uint32_t entry_size);

  abi::RingPageInfo info() const { return {directory_.pages(), 0, directory_.bus_address()}; }
  Buffer& buffer() { return buffer_; }

  template <typename Entry>
  std::optional<Entry> take() {
    if (buffer_.load<std::uint32_t>(abi::kRxProducerOffset) == geometry_.index(taken_)) return {};
    const auto entry = buffer_.load<Entry>(abi::kPageSize + geometry_.slot(taken_) * sizeof(Entry));
    buffer_.store(abi::kRxConsumerOffset, geometry_.index(++taken_));
    return entry;
  }
  void clear();

 private:
  Buffer buffer_;
  PageDirectory directory_;
  abi::RingGeometry geometry_;
  std::uint32_t taken_ = 0;
};

/// The driver's three MSI-X handlers.
class Interrupts {
 public:
  explicit Interrupts(Machine& machine);

  EventRing& async_ring() { return async_ring_; }
  EventRing& cq_ring() { return cq_ring_; }
  /// Empties both rings, for a new probe.
  void clear();

  /// An empty handler removes the one before.
  void on_cq_event(std::uint32_t cq, std::function<void()> handler);
  /// Asynchronous events that the handler has taken from their ring, the oldest first.
  std::deque<abi::Eqe>& async_events() { return async_events_; }
  /// They then go to `handler` instead.
  void on_async_event(std::function<void(const abi::Eqe&)> handler) {
    async_handler_ = std::move(handler);
  }
  /// How many times a vector's handler has run.
  std::uint64_t handled(abi::Vector vector) const { return handled_.at(index_of(vector)); }
  /// While held, as on a CPU with interrupts off, no handler runs.
  void hold(bool held);

 private:
  static std::uint32_t index_of(abi::Vector vector) { return static_cast<std::uint32_t>(vector); }
  void raise(std::uint32_t vector);
  void handle(std::uint32_t vector);

  Time latency_;
  EventRing async_ring_;
  EventRing cq_ring_;
  std::vector<std::function<void()>> cq_handlers_;
  std::deque<abi::Eqe> async_events_;
  std::function<void(const abi::Eqe&)> async_handler_;
  std::array<bool, abi::kVectors> pending_{};
  std::array<std::uint64_t, abi::kVectors> handled_{};
  bool held_ = false;
  DelayLine<std::uint32_t> arriving_{[this](std::uint32_t vector) { handle(vector); }};
  Count cq_interrupts_;
  Count cq_events_;
  Signal handler_signal_;
};

}  // namespace pvrdma::sim
