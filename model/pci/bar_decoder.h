#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <systemc>

#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/pci/deadlock_watchdog.h"
#include "model/sockets.h"
#include "model/tlm/initiator_port.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// Routes each memory access to the socket of its BAR, by its offset there. They go one at a time
/// and in order, each at its own time. A BAR2 write is posted.
class BarDecoder : public sc_core::sc_module, public PciSettingsListener {
 public:
  TargetPort mmio;
  InitiatorPort bar0 = bar_port("bar0");
  InitiatorPort bar1 = bar_port("bar1");
  InitiatorPort bar2 = bar_port("bar2");
  /// A rising edge drops the posted writes that are on their way.
  sc_core::sc_in<bool> reset{"reset"};

  SC_HAS_PROCESS(BarDecoder);
  /// An access may take `command_time` without any DMA.
  BarDecoder(const sc_core::sc_module_name& name, const Scope& scope, Time command_time);

  void write(const PciSettings& settings) override { bars_ = settings.bars; }

 private:
  struct Route {
    unsigned bar = 0;
    std::uint64_t offset = 0;
  };
  struct Access {
    /// A copy, so that the initiator's address is left alone and a posted write outlives its call.
    PayloadRef<Transaction> copy;
    Payload* original = nullptr;  ///< Null if it has had its response.
    Time at = 0;
    std::uint8_t bar = 0;
    bool blocking = false;
    bool dropped = false;
  };

  InitiatorPort bar_port(const char* name);
  InitiatorPort& port_of(unsigned bar);
  std::optional<Route> decode(std::uint64_t address) const;
  void on_request(Payload& payload, Time at);
  void refuse(Payload& payload, tlm::tlm_response_status status, Time at);
  unsigned debug(Payload& payload);
  void serve();
  void on_response(Time at);
  void fail_blocked_callers();
  void on_reset();

  Scope scope_;
  std::array<AddressRange, 3> bars_{};
  Fifo<Access> accesses_;
  bool busy_ = false;  ///< The first access has begun.
  bool serving_ = false;
  Time free_at_ = 0;
  Alarm alarm_{[this] { serve(); }};
  DeadlockWatchdog watchdog_;
  Count doorbells_;
  Signal target_signal_;
  Signal offset_signal_;
  Signal data_signal_;
};

}  // namespace pvrdma
