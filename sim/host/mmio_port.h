#pragma once

#include <cstdint>
#include <span>
#include <tlm>

#include "model/core/scope.h"
#include "model/tlm/initiator_port.h"
#include "sim/host/dma_target.h"
#include "sim/host/pcie_lanes.h"

namespace pvrdma::sim {

/// The root complex as the CPU sees it. All but post() block, as in stepping.h.
class MmioPort : public sc_core::sc_module {
 public:
  InitiatorPort config{"config"};
  InitiatorPort mmio{"mmio", [this](Payload& payload, Time at) {
                       if (&payload == awaited_) answered_ = at;
                     }};

  MmioPort(const sc_core::sc_module_name& name, const Scope& scope, PcieLanes& lanes,
           const DmaTarget& dma);

  /// A posted write, which only the doorbell BAR takes. Returns when it reaches the device.
  /// The link carries `carried` bytes of it, unless that is zero.
  Time post(std::uint64_t address, std::span<const std::uint8_t> bytes, std::uint32_t carried = 0);

  /// A read or a non-posted write. Throws std::runtime_error if the device never answers.
  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address,
                                  std::span<std::uint8_t> bytes);
  /// All ones if the device refuses it.
  std::uint32_t read(std::uint64_t address);
  void write(std::uint64_t address, std::uint32_t value);

  std::uint32_t read_config(std::uint32_t offset, unsigned size = 4);
  void write_config(std::uint32_t offset, std::uint32_t value, unsigned size = 4);

 private:
  /// Returns when the request reaches the device.
  Time send(const Payload& payload, std::uint32_t length);
  void await_completion(const Payload& payload, Time answered);
  std::uint32_t access_config(tlm::tlm_command command, std::uint32_t offset, std::uint32_t value,
                              unsigned size);

  Scope scope_;
  PcieLanes& lanes_;
  const DmaTarget& dma_;
  const Payload* awaited_ = nullptr;
  Time answered_ = kNever;
  TrafficCount doorbells_;
  TrafficCount accesses_;
  Signal address_signal_;
  Signal doorbell_signal_;
};

}  // namespace pvrdma::sim
