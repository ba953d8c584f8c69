#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <tlm>
#include <utility>

#include "model/core/delay_line.h"
#include "model/core/random.h"
#include "model/core/scope.h"
#include "model/dma/dma_request.h"
#include "model/dma/dma_tag.h"
#include "model/tlm/target_port.h"
#include "sim/host/iommu.h"
#include "sim/host/memory.h"
#include "sim/host/pcie_lanes.h"
#include "sim/host/posted_credits.h"

namespace pvrdma::sim {

/// Where MSI-X messages go.
inline constexpr std::uint64_t kMsiAddress = 0xFEE0'0000;

/// The root complex as the device's DMA sees it.
///
/// A write completes early and is kept, so it needs a memory manager, until it lands. A read gets
/// END_REQ at once and BEGIN_RESP annotated with the arrival of its last byte.
class DmaTarget : public sc_core::sc_module {
 public:
  DmaTarget(const sc_core::sc_module_name& name, const HostParams& params, const Scope& scope,
            PcieLanes& lanes, HostMemory& memory);

  TargetPort::Socket& socket() { return port_.socket; }
  void on_message(std::function<void(std::uint32_t data)> handler) {
    on_message_ = std::move(handler);
  }
  /// When every write posted so far is visible. Nothing that goes upstream passes them.
  Time writes_visible() const { return writes_visible_; }

 private:
  struct Transfer {
    Payload* payload = nullptr;
    DmaTag* tag = nullptr;
    Time ready = 0;
    Time issued = 0;  ///< When a read took its tags.
    std::uint32_t tags = 0;

    friend Footprint footprint_of(const Transfer& transfer) {
      return {transfer.payload, sizeof(DmaRequest)};
    }
  };
  struct TagReturn {
    Time at = 0;
    std::uint32_t tags = 0;
  };

  Time on_request(Payload& payload, Time at);
  unsigned debug(Payload& payload);

  // These return when the link can take the next request.
  Time post(const Transfer& write);
  Time write_back(const Transfer& write);
  Time request(Transfer read);
  Time send_request(Transfer read);

  /// Takes credits and the link for a write, and returns when it has left.
  Time transmit(const Transfer& write);
  void return_credits(Time visible);
  void land(const Transfer& write);
  bool take_tags(std::uint32_t count, Time at);
  void feed_starved();
  void complete_reads();
  void await_first_read();
  void complete(const Transfer& read);

  TargetPort port_{"socket", [this](Payload& payload, Time at) { return on_request(payload, at); },
                   [this](Payload& payload) { return debug(payload); }};
  // What every transfer touches comes first, to take few cache lines.
  PcieLanes& lanes_;
  HostMemory& memory_;
  std::unique_ptr<Iommu> iommu_;
  std::unique_ptr<Random> spread_;
  Time read_latency_;
  Time write_latency_;
  Time writes_visible_ = 0;
  std::uint32_t all_tags_;
  std::uint32_t free_tags_;

  // Declared before the reads' alarm, so that a write lands before a read of the same instant.
  DelayLine<Transfer> posted_{[this](const Transfer& write) { land(write); }};
  Fifo<Transfer> reads_;
  Alarm read_alarm_{[this] { complete_reads(); }};
  Fifo<TagReturn> returning_;
  Fifo<Transfer> starved_;
  Meter tag_usage_;
  PostedCredits header_credits_;
  PostedCredits data_credits_;

  Alarm tag_alarm_{[this] { feed_starved(); }};
  Time mean_spread_;
  Scope scope_;
  std::function<void(std::uint32_t)> on_message_;
  DmaTag untagged_;
  std::array<TrafficCount, kDmaPurposeNames.size()> read_counts_;
  std::array<TrafficCount, kDmaPurposeNames.size()> write_counts_;
  Count unmapped_;
  Signal write_signal_;
  Signal request_signal_;
  Signal completion_signal_;
  Signal landed_signal_;
};

}  // namespace pvrdma::sim
