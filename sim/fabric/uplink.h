#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/core/random.h"
#include "model/core/scope.h"
#include "model/tlm/target_port.h"
#include "sim/fabric/cable.h"
#include "sim/fabric/fabric.h"

namespace pvrdma::sim {

/// One kind of fault, which strikes frames at random from a stream of its own.
class Fault {
 public:
  Fault(const Scope& scope, const std::string& name, double probability, std::uint64_t seed);

  bool strikes() {
    if (!random_ || !random_->chance(probability_)) return false;
    ++count_;
    return true;
  }
  /// Only after it struck.
  Random& random() { return *random_; }

 private:
  double probability_;
  Count count_;
  std::unique_ptr<Random> random_;
};

/// Takes a node's frames onto its cable, where the faults strike.
class Uplink {
 public:
  /// Both times are at the far end of the cable.
  using Sink = std::function<void(FrameRef&, Time first_bit, Time last_bit)>;

  /// A frame that is offered further ahead than this waits, so that a pause can still stop it.
  static constexpr Time kLookahead = kMicrosecond;

  Uplink(const LinkParams& params, const Scope& scope, std::uint64_t seed, const Fabric::Tap& tap);

  TargetPort::Socket& socket() { return port_.socket; }
  Cable& cable() { return cable_; }
  void connect(Sink sink) { sink_ = std::move(sink); }

 private:
  enum Origin : std::uint8_t { kNode, kNodeWaiting, kFault };

  Time on_request(Payload& payload, Time at);
  void depart(Cable::QueuedFrame& queued, Time first_bit, Time last_bit);
  bool survives(FrameRef& frame, Time first_bit);

  TargetPort port_;
  Scope scope_;
  const Fabric::Tap& tap_;
  Cable cable_;
  Sink sink_;
  Fault loss_;
  Fault corruption_;
  Fault duplication_;
  Fault reordering_;
  DelayLine<FrameRef> held_back_;
  Fifo<Payload*> withheld_;  ///< The requests of the frames that wait for the cable.
};

}  // namespace pvrdma::sim
