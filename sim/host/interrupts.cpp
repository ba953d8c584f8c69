#include "sim/host/interrupts.h"

#include <array>
#include <string_view>

namespace pvrdma::sim {
namespace {

constexpr auto kHandlerNames = std::to_array<std::string_view>({"none", "response", "async", "cq"});

}  // namespace

EventRing::EventRing(HostMemory& memory, std::uint32_t entry_size)
    : buffer_(memory, std::uint64_t{abi::kDeviceRingPages} * abi::kPageSize),
      directory_(memory, buffer_),
      geometry_{abi::device_ring_entries(abi::kDeviceRingPages, entry_size)} {}

void EventRing::clear() {
  buffer_.store(0, abi::RingState{});
  taken_ = 0;
}

Interrupts::Interrupts(Machine& machine)
    : latency_(machine.params.cpu.interrupt_latency),
      async_ring_(machine.memory, sizeof(abi::Eqe)),
      cq_ring_(machine.memory, sizeof(abi::Cqne)),
      cq_interrupts_(machine.scope, "host.cq_interrupts"),
      cq_events_(machine.scope, "host.cq_events"),
      handler_signal_(machine.scope.signal("host.handler", 2, kHandlerNames)) {
  machine.dma.on_message([this](std::uint32_t vector) { raise(vector); });
}

void Interrupts::clear() {
  async_ring_.clear();
  cq_ring_.clear();
  cq_handlers_.clear();
}

void Interrupts::on_cq_event(std::uint32_t cq, std::function<void()> handler) {
  if (cq >= cq_handlers_.size()) cq_handlers_.resize(cq + 1);
  cq_handlers_[cq] = std::move(handler);
}

void Interrupts::hold(bool held) {
  held_ = held;
  for (std::uint32_t vector = 0; vector < abi::kVectors && !held; ++vector) {
    if (pending_[vector]) arriving_.push(now() + latency_, vector);
  }
}

void Interrupts::raise(std::uint32_t vector) {
  // Like an APIC, it merges a message with one whose handler has not begun.
  if (vector >= abi::kVectors || std::exchange(pending_[vector], true)) return;
  arriving_.push(now() + latency_, vector);
}

void Interrupts::handle(std::uint32_t vector) {
  if (held_ || !std::exchange(pending_[vector], false)) return;
  ++handled_[vector];
  handler_signal_.span(vector + 1, now(), now());
  if (vector == index_of(abi::Vector::async)) {
    while (const auto event = async_ring_.take<abi::Eqe>())
      async_handler_ ? async_handler_(*event) : async_events_.push_back(*event);
  } else if (vector == index_of(abi::Vector::cq)) {
    ++cq_interrupts_;
    while (const auto entry = cq_ring_.take<abi::Cqne>()) {
      ++cq_events_;
      if (entry->info < cq_handlers_.size() && cq_handlers_[entry->info]) {
        cq_handlers_[entry->info]();
      }
    }
  }
}

}  // namespace pvrdma::sim
