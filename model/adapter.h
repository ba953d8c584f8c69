#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>

#include "model/adapter_params.h"
#include "model/core/monitor.h"
#include "model/slice/slice.h"

namespace pvrdma {

/// The PVRDMA PCI function. Every socket follows the TLM-2.0 base protocol.
class Adapter : public sc_core::sc_module {
 public:
  /// Configuration space; the address is the offset. An access completes at once.
  tlm::tlm_target_socket<> config{"config"};
  /// The three BARs, by bus address. A BAR2 write is posted and completes at once. Any other
  /// access is answered when it has taken effect, which may need DMA: by BEGIN_RESP on the
  /// backward path, or by a b_transport that waits.
  tlm::tlm_target_socket<> mmio{"mmio"};
  /// Host memory and MSI-X messages, by nb_transport. A target may keep a completed write, and
  /// with it the data, by acquire().
  tlm::tlm_initiator_socket<> dma{"dma"};
  /// One frame per write. BEGIN_REQ stands for its last bit; a full buffer withholds END_REQ.
  tlm::tlm_target_socket<> ethernet_in{"ethernet_in"};
  /// BEGIN_REQ stands for a frame's first bit, and END_REQ for the port being free again.
  tlm::tlm_initiator_socket<> ethernet_out{"ethernet_out"};
  sc_core::sc_out<bool> intx{"intx"};
  /// A rising edge returns the function to its power-on state.
  sc_core::sc_in<bool> reset{"reset"};

  /// `mac` is the address of the Ethernet function that it is paired with.
  Adapter(const sc_core::sc_module_name& name, const AdapterParams& params, const Scope& scope,
          const std::array<std::uint8_t, 6>& mac, const SliceFactory& make_slice = make_tlm_slice);
  ~Adapter() override;

  /// A line for each QP, which ends with what it waits for. For people, not for parsing.
  std::string dump() const;
  /// The same, of only the QPs that have unfinished work.
  std::string dump_waiting() const;

 private:
  SC_HAS_PROCESS(Adapter);
  void on_reset();

  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace pvrdma
