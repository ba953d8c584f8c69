#pragma once

#include <cstdint>
#include <optional>
#include <systemc>

#include "model/core/counted_cache.h"
#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/dma/dma_params.h"
#include "model/dma/dma_port.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// Finds a page of a two-level directory with two dependent DMA reads. Walks overlap, and a request
/// beyond their number waits for its END_REQ.
class PageWalker : public sc_core::sc_module {
 public:
  /// A read of eight bytes with a RegionTag gives the bus address of the page at its address. A
  /// longer one, within one table, also gives those that follow.
  TargetPort requests;
  DmaPort dma;

  PageWalker(const sc_core::sc_module_name& name, const DmaParams& params, const Scope& scope);

 private:
  struct Walk {
    Payload* request = nullptr;
    Time since = 0;
    Time requested = 0;  ///< As annotated, which may be ahead of now.
  };

  Time on_request(Payload& request, Time at);
  void start(Walk walk);
  void read_entry(Walk walk, DmaPurpose level, std::uint64_t table);
  void on_entry(Walk walk, DmaPurpose level, const DmaResult& result);
  void finish(Walk walk, tlm::tlm_response_status status);

  Scope scope_;
  std::uint64_t idle_walkers_;
  Fifo<Walk> waiting_;
  std::optional<CountedCache> tables_;  ///< The directory entries that it has read.
  Meter usage_;
  Signal level_;
  Signal page_;
};

}  // namespace pvrdma
