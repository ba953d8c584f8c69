#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>

#include "model/core/delay_line.h"
#include "model/core/frame.h"
#include "model/core/random.h"
#include "model/core/scope.h"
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
class Uplink : private tlm::tlm_fw_transport_if<> {
 public:
  /// Both times are at the far end of the cable.
  using Sink = std::function<void(FrameRef&, Time first_bit, Time last_bit)>;

  /// A frame that is offered further ahead than this waits, so that a pause can still stop it.
  static constexpr Time kLookahead = kMicrosecond;

  Uplink(const LinkParams& params, const Scope& scope, std::uint64_t seed, const Fabric::Tap& tap);
  ~Uplink() override;

  tlm::tlm_target_socket<>& socket() { return socket_; }
  Cable& cable() { return cable_; }
  void connect(Sink sink) { sink_ = std::move(sink); }

 private:
  enum Origin : std::uint8_t { kNode, kNodeWaiting, kFault };

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& /*payload*/) override { return 0; }

  void depart(Cable::Passenger& passenger, Time first_bit, Time last_bit);
  bool survives(FrameRef& frame, Time first_bit);
  void release_sender(Time free_at);

  tlm::tlm_target_socket<> socket_;
  Scope scope_;
  const Fabric::Tap& tap_;
  Cable cable_;
  Sink sink_;
  Fault loss_;
  Fault corruption_;
  Fault duplication_;
  Fault reordering_;
  DelayLine<FrameRef> held_back_;
  tlm::tlm_generic_payload* withheld_ = nullptr;
  bool withheld_is_held_ = false;  ///< Without a memory manager, it may be gone before this is.
};

}  // namespace pvrdma::sim
