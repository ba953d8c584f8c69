#pragma once

#include <cstdint>
#include <systemc>
#include <tlm>

#include "model/core/delay_line.h"
#include "model/core/scope.h"
#include "model/pci/config_registers.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// Serves configuration accesses at once, tells the other modules what they set, and drives INTx.
/// It listens for whether an interrupt is pending.
class ConfigSpace : public sc_core::sc_module, public tlm::tlm_analysis_if<bool> {
 public:
  TargetPort config;
  tlm::tlm_analysis_port<PciSettings> settings{"settings"};
  sc_core::sc_out<bool> intx{"intx"};
  sc_core::sc_in<bool> reset{"reset"};

  SC_HAS_PROCESS(ConfigSpace);
  ConfigSpace(const sc_core::sc_module_name& name, const Scope& scope,
              const ConfigRegisters& registers);

  void write(const bool& interrupt_pending) override;

 private:
  tlm::tlm_response_status access(Payload& payload);
  unsigned debug(Payload& payload) const;
  void on_reset();

  Scope scope_;
  ConfigRegisters registers_;
  bool intx_level_ = false;
  /// A signal may have one writing process, and this gives it one.
  DelayLine<bool> intx_changes_{[this](bool level) { intx.write(level); }};
  Signal intx_signal_;
};

}  // namespace pvrdma
