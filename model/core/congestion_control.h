#pragma once

// Congestion control of RC QPs, which `cc.algorithm` names. docs/load.md shows how to add your
// own. Rates are in bits a second, and sizes are bytes on the wire.

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>

#include "model/core/time.h"

namespace pvrdma {

/// What a switch notes of a port as a packet leaves it.
struct HopRecord {
  Time at = 0;
  std::uint64_t bytes_sent = 0;  ///< Ever, by `at`.
  std::uint64_t queue_bytes = 0;
  double rate = 0;
};

/// The control of one QP's sending. It has no clock: each call tells it the time, which never runs
/// backward.
class CongestionControl {
 public:
  /// What the receiver and the switches do for it.
  struct Needs {
    bool ecn = false;   ///< Its packets may be marked.
    bool cnps = false;  ///< The receiver answers marks with CNPs.
    /// Packets between ACK requests, at most. With zero it gets no on_ack() and has no window.
    std::uint32_t ack_every = 0;
    bool hop_records = false;  ///< They take 42 bytes in each request and ACK.
  };
  struct Start {
    double line_rate = 0;
    std::uint32_t mtu = 0;
    Time base_round_trip = 0;  ///< `cc.base_round_trip`
    Time now = 0;
  };
  struct Ack {
    Time now = 0;
    // Both count from the start. A round trip has passed once the first exceeds an earlier second.
    std::uint64_t acknowledged_bytes = 0;
    std::uint64_t sent_bytes = 0;
    Time round_trip = 0;      ///< From the packet's leaving the port.
    Time in_peer = 0;         ///< The part of that from its being decoded to the ACK's leaving.
    std::uint32_t marks = 0;  ///< Among the packets since the last ACK.
    std::span<const HopRecord> hops;
  };
  struct Allowance {
    double rate = 0;  ///< Kept from 1 kb/s to the line's.
    /// A request's packet starts only while fewer bytes are in flight, or none.
    double window = std::numeric_limits<double>::infinity();
    Time until = kNever;  ///< When the rate may change with no further event.
  };

  virtual ~CongestionControl() = default;
  virtual Allowance allowance(Time now) = 0;
  /// A packet has been launched, and its payload is being fetched.
  virtual void on_sent(std::uint32_t /*bytes*/, Time /*now*/) {}
  virtual void on_ack(const Ack& /*ack*/) {}
  virtual void on_cnp(Time /*now*/) {}
  /// After a sequence NAK or a timeout. All that was in flight counts as acknowledged.
  virtual void on_loss(Time /*now*/) {}
};

using MakeCongestionControl =
    std::function<std::unique_ptr<CongestionControl>(const CongestionControl::Start&)>;

/// Names a control, as add_scheduler() in policies.h names a scheduler.
bool add_congestion_control(const std::string& name, CongestionControl::Needs needs,
                            MakeCongestionControl make);

}  // namespace pvrdma
