#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <systemc>
#include <utility>

#include "model/core/byte_clock.h"
#include "model/core/delay_line.h"
#include "model/core/scope.h"
#include "model/dma/dma_params.h"
#include "model/dma/key_cache.h"
#include "model/dma/tlb.h"
#include "model/sockets.h"
#include "model/tlm/initiator_port.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

/// The function's one way to host memory: it translates its clients' requests, arbitrates among
/// them and passes them on. All writes leave through one queue, in the order of their arrival.
class DmaEngine : public sc_core::sc_module, public PciSettingsListener {
 public:
  TargetPort from_msix = client_port("from_msix", from_msix);
  TargetPort from_commands = client_port("from_commands", from_commands);
  TargetPort from_walker = client_port("from_walker", from_walker);
  TargetPort from_qp_engine = client_port("from_qp_engine", from_qp_engine);
  InitiatorPort host;
  Tlb tlb;
  /// A rising edge fails whatever has not left.
  sc_core::sc_in<bool> reset{"reset"};

  SC_HAS_PROCESS(DmaEngine);
  DmaEngine(const sc_core::sc_module_name& name, const DmaParams& params, const Scope& scope);

  void write(const PciSettings& settings) override;

 private:
  TargetPort client_port(const char* name, TargetPort& self);
  void on_reset();
  void on_request(TargetPort& client, Payload& payload);
  void fetch_key(DmaAccess read);
  void on_key(DmaAccess access);
  void on_translated(DmaAccess access, std::optional<std::uint64_t> address);
  void enqueue_read(DmaAccess access);
  Fifo<DmaAccess>* next_queue();
  void issue();
  bool is_allowed(DmaAccess access) const;
  void send(DmaAccess access, Time at);
  void send_amended(DmaAccess access, Time at);
  void on_response(Payload& payload, Time at);
  void answer(DmaAccess access, Time at);

  // What every request touches comes first, to take few cache lines.
  alignas(kCacheLine) Fifo<DmaAccess> reads_;
  Fifo<DmaAccess> ordered_;  ///< Writes, and the reads that must not pass them.
  bool target_is_ordered_;
  /// Of a target that may reorder: a write has left, and is not known to be visible.
  bool write_in_flight_ = false;
  bool issuing_ = false;
  bool was_bus_master_ = false;  ///< Since the last reset.
  unsigned halts_ = 0;           ///< Failed writes whose clients have yet to resume.
  unsigned reads_in_a_row_ = 0;
  std::uint32_t resets_ = 0;
  PciSettings pci_;
  Time read_latency_;
  Time request_interval_;
  Time issue_window_;
  ByteClock copy_time_;
  Time descriptor_on_chip_ = 0;
  std::unique_ptr<KeyCache> keys_;  ///< Without it, every key is on chip.
  Count read_count_;
  Count write_count_;
  Resource issue_slot_;
  /// Requests that are annotated with a later time.
  DelayLine<std::pair<TargetPort*, Payload*>> arrivals_;
  DelayLine<DmaAccess> landing_;
  Alarm issue_alarm_{[this] { issue(); }};
  Scope scope_;
  Signal reading_;
  Signal writing_;
  Signal address_;
  Signal reads_in_flight_;
};

}  // namespace pvrdma
