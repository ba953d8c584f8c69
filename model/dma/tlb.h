#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "model/core/cache.h"
#include "model/core/delay_line.h"
#include "model/core/scope.h"
#include "model/dma/dma_params.h"
#include "model/dma/dma_request.h"
#include "model/tlm/initiator_port.h"

namespace pvrdma {

/// A request that the DMA engine holds.
struct DmaAccess {
  Payload* payload = nullptr;
  DmaTag* tag = nullptr;
};

/// The DMA engine's translation cache. A miss goes to the page walker through the socket
/// "translate", and misses on one line of pages share a request.
class Tlb {
 public:
  /// Gets the bus address, or nothing if the tables are bad.
  using Translated = std::function<void(DmaAccess, std::optional<std::uint64_t> address)>;

  Tlb(const DmaParams& params, const Scope& scope, Translated translated);

  InitiatorPort::Socket& socket() { return walker_.socket; }

  /// The location's bus address, or zero on a miss.
  std::uint64_t look_up(const Location& location);
  /// After a miss.
  void translate(const Location& location, DmaAccess access);

 private:
  struct Waiter {
    Location location;
    DmaAccess access;
  };
  struct Miss {
    std::uint64_t key = 0;           ///< Of the line's first page.
    PayloadRef<DmaRequest> request;  ///< Null while the entry is free.
    std::vector<Waiter> waiting;
  };

  std::uint64_t find(const Location& location);
  std::optional<std::uint64_t> address_in(const Miss& miss, const Location& location) const;
  void join_or_ask(const Waiter& waiter);
  void on_response(const Payload& request, Time at);
  void fill(Miss& miss);
  void serve_backlog();

  Count hit_count_;
  Count miss_count_;
  Cache cache_;
  Translated translated_;
  std::uint64_t line_;
  std::deque<Miss> misses_;
  Fifo<Waiter> backlog_;  ///< Behind a request that the walker has no room for.
  InitiatorPort walker_;
  DelayLine<Miss*> fills_{[this](Miss* miss) { fill(*miss); }};
  Scope scope_;
};

}  // namespace pvrdma
