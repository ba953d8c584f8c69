#pragma once

#include <tlm_utils/passthrough_target_socket.h>

#include <cstdint>
#include <functional>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/dma/dma_engine.h"
#include "model/pci/config_space.h"
#include "model/pci/interrupts.h"
#include "model/pci/msix.h"
#include "model/pci/registers.h"

namespace pvrdma {

/// The target side of the function. Memory accesses take effect in order, each at its own time.
class BarDecoder : public sc_core::sc_module {
 public:
  struct Targets {
    ConfigSpace& config;
    DmaEngine& dma;
    Msix& msix;
    Interrupts& interrupts;
    Registers& registers;
    std::function<void(std::uint32_t offset, std::span<const std::uint8_t> bytes)> write_uar;
  };

  tlm_utils::passthrough_target_socket<BarDecoder> config{"config"};
  tlm_utils::passthrough_target_socket<BarDecoder> mmio{"mmio"};

  BarDecoder(const sc_core::sc_module_name& name, const Scope& scope, Targets targets);

  /// Configuration space resets at once, and the rest after any command in progress.
  void reset();

 private:
  struct Access {
    enum class Kind : std::uint8_t { doorbell, msix, registers, doorbell_read, reset };
    Kind kind = Kind::doorbell;
    std::uint32_t offset = 0;
    Time at = 0;
    std::vector<std::uint8_t> doorbell;           ///< A posted write keeps its own bytes.
    tlm::tlm_generic_payload* payload = nullptr;  ///< Any other access is answered later.
    sc_core::sc_event* blocked_caller = nullptr;
  };

  void config_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum config_nb_transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                         sc_core::sc_time& delay);
  void apply_config();
  void mmio_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  tlm::tlm_sync_enum mmio_nb_transport(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay);
  /// Returns whether the initiator must wait for an answer.
  bool accept(tlm::tlm_generic_payload& payload, Time at, sc_core::sc_event* blocked_caller);
  Access& enqueue(Access::Kind kind, Time at);
  void serve();
  void perform(const Access& access);
  void answer_first();

  Scope scope_;
  Targets targets_;
  BusSettings bus_;
  Fifo<Access> accesses_;
  bool busy_ = false;       ///< The first access has begun.
  Time response_ends_ = 0;  ///< kNever from BEGIN_RESP until END_RESP.
  Alarm alarm_{[this] { serve(); }};
  Count doorbells_;
  Signal target_signal_;
  Signal offset_signal_;
  Signal data_signal_;
};

}  // namespace pvrdma
