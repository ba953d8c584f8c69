#pragma once

#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "model/abi/bytes.h"
#include "model/adapter.h"
#include "model/adapter_params.h"
#include "model/core/scope.h"

namespace pvrdma::fuzz {

/// An adapter with flat memory and nothing else: no driver that garbage in memory could upset.
class BareHost : public sc_core::sc_module {
 public:
  static constexpr std::uint32_t kPages = 64;
  static constexpr std::array<std::uint64_t, 3> kBars{0xF0000000, 0xF0010000, 0xF1000000};
  static constexpr std::array<std::uint8_t, 6> kMac{2, 0, 0, 0, 0, 1};

  BareHost(const sc_core::sc_module_name& name, const AdapterParams& params);

  /// Resets the adapter, clears memory, and places the BARs.
  void power_on();
  void access(tlm::tlm_command command, std::uint64_t address, std::span<const std::uint8_t> bytes);
  void write_config(std::uint32_t offset, std::uint32_t value);
  void receive(std::span<const std::uint8_t> frame);
  template <typename T>
  void store(std::uint64_t address, const T& value) {
    store_bytes(address, abi::bytes_of(value));
  }
  void store_bytes(std::uint64_t address, std::span<const std::uint8_t> bytes);
  std::span<const std::uint8_t> memory(std::uint64_t address) const {
    return std::span(memory_).subspan(address);
  }
  static void run_for(Time duration) { sc_core::sc_start(sc_core::sc_time::from_value(duration)); }

  Monitor monitor;
  Scope scope{monitor, "node.0"};
  Adapter adapter;

 private:
  struct Access : tlm::tlm_generic_payload {
    std::vector<std::uint8_t> bytes;
  };

  Access& make_access(tlm::tlm_command command, std::uint64_t address,
                      std::span<const std::uint8_t> bytes);
  tlm::tlm_sync_enum on_dma(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                            sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_frame(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay);
  tlm::tlm_sync_enum on_answer(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                               sc_core::sc_time& delay);

  tlm_utils::simple_initiator_socket<BareHost> config_{"config"};
  tlm_utils::simple_initiator_socket<BareHost> mmio_{"mmio"};
  tlm_utils::simple_initiator_socket<BareHost> to_adapter_{"to_adapter"};
  tlm_utils::passthrough_target_socket<BareHost> dma_{"dma"};
  tlm_utils::passthrough_target_socket<BareHost> from_adapter_{"from_adapter"};
  sc_core::sc_signal<bool> intx_{"intx"};
  sc_core::sc_signal<bool> reset_{"reset"};
  std::vector<std::uint8_t> memory_;
  std::deque<Access> accesses_;
  std::size_t unanswered_ = 0;
};

}  // namespace pvrdma::fuzz
