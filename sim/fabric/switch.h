#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "sim/fabric/cable.h"
#include "sim/fabric/downlink.h"
#include "sim/fabric/ecn_marker.h"
#include "sim/fabric/fabric_params.h"
#include "sim/fabric/fault.h"
#include "sim/fabric/pause_sender.h"
#include "sim/fabric/queue_gauge.h"
#include "sim/fabric/switch_buffer.h"

namespace pvrdma::sim {

/// An output-queued switch with eight priorities.
class Switch {
 public:
  struct PortConfig {
    Scope scope;
    LinkParams link;  ///< Of both directions. Its loss strikes what leaves.
    roce::Mac address{};
    SwitchBuffer::Limits limits;
    /// Switches before this one that never block, and so only add their time.
    std::uint64_t further_hops = 0;
  };

  struct Port {
    Port(Switch& its_switch, const PortConfig& config);

    Switch& owner;
    std::uint32_t index;
    bool floods = true;  ///< Whether it is on the tree that broadcasts follow.
    std::uint64_t further_hops;
    Time core_free_at = 0;
    Downlink* node = nullptr;  ///< At the far end is this, or else `peer`.
    Port* peer = nullptr;
    std::unique_ptr<Fault> loss;
    Cable cable;
    DelayLine<FrameRef> crossing;
    SwitchBuffer::Limits limits;
    QueueGauge all_queued;
    Count peak;
    EcnMarker marker;
    std::array<std::uint64_t, kPriorities> queued{};
    std::array<SwitchBuffer::Account, kPriorities> accounts;
    PauseSender pauses;
    Scope scope;
    Count dropped;
    Count unroutable;
    Signal queue_signal;
  };

  /// The port by which a frame leaves; null unless it is for one known node.
  using Router = std::function<Port*(Frame&)>;

  /// `params` must outlive it.
  Switch(const SwitchParams& params, std::uint64_t seed, Router router);

  Port& add_port(const PortConfig& config);
  const std::vector<std::unique_ptr<Port>>& ports() const { return ports_; }
  const SwitchBuffer& buffer() const { return buffer_; }

  /// Both times are at this end of the cable.
  void receive(Port& in, FrameRef& frame, Time first_bit, Time last_bit);
  /// Lifts each pause of the port that is no longer needed, since others may have freed the pool.
  void review_pauses(Port& in);

 private:
  void forward(Port& in, FrameRef& frame);
  void enqueue(Port& in, Port& out, FrameRef frame);
  void depart(Port& out, QueuedFrame& queued, Time first_bit, Time last_bit);
  void release(Port& out, const QueuedFrame& queued);
  void resume_if_drained(Port& in, unsigned priority);

  const SwitchParams& params_;
  std::uint64_t seed_;
  Router router_;
  SwitchBuffer buffer_;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace pvrdma::sim
