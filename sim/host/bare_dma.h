#pragma once

#include <cstdint>
#include <systemc>
#include <utility>

#include "model/dma/dma_engine.h"
#include "model/dma/dma_port.h"
#include "sim/host/dma_target.h"

namespace pvrdma::sim {

/// An adapter's DMA engine alone on a host's link, as bus master, with one client.
class BareDma : public sc_core::sc_module {
 public:
  DmaPort port;

  BareDma(const sc_core::sc_module_name& name, DmaParams params, const Scope& scope,
          DmaTarget& host, std::uint32_t max_read_request = PciSettings().max_read_request)
      : sc_module(name), engine_("engine", ordered(std::move(params)), scope) {
    port.socket().bind(engine_.from_qp_engine.socket);
    engine_.host.socket.bind(host.socket());
    engine_.reset.bind(tied_low_);
    engine_.write({.bus_master = true, .max_read_request = max_read_request});
  }

 private:
  static DmaParams ordered(DmaParams params) {
    params.ordered_target = true;
    return params;
  }

  DmaEngine engine_;
  sc_core::sc_signal<bool> tied_low_{"tied_low"};
};

}  // namespace pvrdma::sim
