#pragma once

#include <cstdint>
#include <string>

#include "model/core/parameters.h"
#include "model/core/policy_registry.h"
#include "model/core/time.h"

namespace pvrdma {

struct DmaParams {
  Time read_latency = 20 * kNanosecond;
  Time request_interval = 2 * kNanosecond;
  Time issue_window = 50 * kNanosecond;
  std::uint64_t copy_rate = 160'000'000'000;
  std::uint64_t tlb_entries = 4096;
  std::string tlb_policy = kLeastRecentlyUsed;
  std::uint64_t tlb_line = 1;
  std::uint64_t directory_entries = 0;
  std::uint64_t key_entries = 0;
  std::uint64_t key_size = 64;
  std::uint64_t walkers = 16;
  bool ordered_target = false;  ///< The platform's to say; see AdapterConfig::ordered_dma.

  void declare(ParameterTable& table) {
    table.quantity("dma.read_latency", read_latency, Unit::time, {0, 100 * kMicrosecond},
                   "Time that every DMA read spends inside the adapter");
    table.quantity("dma.request_interval", request_interval, Unit::time, {0, 100 * kMicrosecond},
                   "Least time between two DMA requests");
    table.quantity("dma.issue_window", issue_window, Unit::time, {0, 10 * kMicrosecond},
                   "How long before the link is free the next request is chosen");
    table.quantity("dma.copy_rate", copy_rate, Unit::bit_rate, {1'000'000'000, 100'000'000'000'000},
                   "On-chip copy of each burst that is read; bursts are copied side by side");
    table.quantity("dma.tlb_entries", tlb_entries, Unit::count, {1, 1 << 20},
                   "Pages of memory regions in the translation cache");
    table.choice("dma.tlb_policy", tlb_policy, replacement_names(),
                 "Which page a full translation cache evicts");
    table.quantity("dma.tlb_line", tlb_line, Unit::count, {1, 64, true},
                   "Neighbouring pages that one translation miss brings in");
    table.quantity("dma.directory_entries", directory_entries, Unit::count, {0, 1 << 20},
                   "Page tables whose address the walker keeps (LRU), which halves a walk");
    table.quantity("dma.key_entries", key_entries, Unit::count, {0, 1 << 20},
                   "Memory keys on chip (LRU); 0 for all");
    table.quantity("dma.key_size", key_size, Unit::size, {8, 4096},
                   "Bytes that a memory-key miss costs on PCIe");
    table.quantity("dma.walkers", walkers, Unit::count, {1, 1024},
                   "Page-table walks in progress at once");
  }
};

}  // namespace pvrdma
