#pragma once

#include <cstdint>
#include <span>
#include <tlm>

#include "model/core/scope.h"
#include "sim/host/dma_target.h"
#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

/// The root complex as the CPU sees it. All but post() block, as in stepping.h.
class MmioPort : public sc_core::sc_module, private tlm::tlm_bw_transport_if<> {
 public:
  using Socket = tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1,
                                           sc_core::SC_ZERO_OR_MORE_BOUND>;

  Socket config{"config"};
  Socket mmio{"mmio"};

  MmioPort(const sc_core::sc_module_name& name, const Scope& scope, PcieLanes& lanes,
           const DmaTarget& dma);

  /// A posted write, which only the doorbell BAR takes. Returns when it reaches the device.
  Time post(std::uint64_t address, std::span<const std::uint8_t> bytes);

  /// A read or a non-posted write. Throws std::runtime_error if the device never answers.
  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address,
                                  std::span<std::uint8_t> bytes);
  /// All ones if the device refuses it.
  std::uint32_t read(std::uint64_t address);
  void write(std::uint64_t address, std::uint32_t value);

  std::uint32_t read_config(std::uint32_t offset, unsigned size = 4);
  void write_config(std::uint32_t offset, std::uint32_t value, unsigned size = 4);

 private:
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  /// Returns when the request reaches the device.
  Time send(const tlm::tlm_generic_payload& payload);
  void await_completion(const tlm::tlm_generic_payload& payload, Time answered);
  std::uint32_t access_config(tlm::tlm_command command, std::uint32_t offset, std::uint32_t value,
                              unsigned size);

  Scope scope_;
  PcieLanes& lanes_;
  const DmaTarget& dma_;
  tlm::tlm_generic_payload posted_;
  tlm::tlm_generic_payload waiting_;
  Time answered_ = kNever;
  TrafficCount doorbells_;
  TrafficCount accesses_;
  Signal address_signal_;
  Signal doorbell_signal_;
};

}  // namespace pvrdma::sim
