#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <systemc>
#include <vector>

#include "model/core/fifo.h"
#include "model/core/lru_cache.h"
#include "model/core/scope.h"
#include "model/dma/dma_params.h"
#include "model/dma/transfer.h"

namespace pvrdma {

class DmaEngine;

/// Whether an entry of a page directory or table can be the address of a page.
constexpr bool is_page_address(std::uint64_t address) {
  return address != 0 && address % kMaxDmaBurst == 0;
}

/// Translates through two-level page directories, behind a cache. A miss costs two dependent DMA
/// reads. Walks overlap, and misses on one page share a walk.
class PageWalker : public sc_core::sc_module {
 public:
  /// Gets the page's address, or nothing if the tables are bad.
  using Translated = std::function<void(Transfer&, std::optional<std::uint64_t>)>;

  PageWalker(const sc_core::sc_module_name& name, const DmaParams& params, const Scope& scope,
             DmaEngine& dma, Translated translated);

  /// The address of the location's page, or null on a miss.
  const std::uint64_t* look_up(const Location& location);
  void walk(Transfer& transfer);

 private:
  struct Walk {
    std::uint64_t key = 0;
    Time started = 0;
    std::vector<Transfer*> waiting;  ///< Empty while the walker is free.
  };

  bool join_or_start(Transfer& transfer);
  void read_entry(Walk& walk, DmaPurpose level, std::uint64_t table);
  void on_entry(Walk& walk, DmaPurpose level, const DmaResult& result);
  void finish(Walk& walk, std::optional<std::uint64_t> page);

  Scope scope_;
  DmaEngine& dma_;
  Translated translated_;
  LruCache cache_;
  std::vector<Walk> walks_;
  Fifo<Transfer*> backlog_;
  Count hits_;
  Count misses_;
  Meter usage_;
  Signal level_;
  Signal page_;
};

}  // namespace pvrdma
