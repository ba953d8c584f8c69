#pragma once

#include <cstdint>
#include <span>

#include "model/core/fifo.h"
#include "sim/host/objects.h"
#include "sim/host/verbs_types.h"
#include "sim/host/work_ring.h"

namespace pvrdma::sim {

/// The receives of a QP or of an SRQ.
class ReceiveQueue {
 public:
  static WorkRing::Shape shape_for(std::uint32_t depth, std::uint32_t max_sge);

  ReceiveQueue(const WorkRing& ring, Cpu& cpu) : ring_(ring), cpu_(&cpu) {}

  /// `doorbell` lacks only the index. With `remember`, each receive must be retired.
  void attach(const Cpu::Doorbell& doorbell, bool remember);
  void run_on(Cpu& cpu) { cpu_ = &cpu; }
  /// All with one doorbell, or none if they do not fit.
  bool post(std::span<const ReceiveRequest> requests);
  /// Ends the oldest receive, and copies into its buffer what came inside its CQE.
  void retire(std::span<const std::uint8_t> message);
  void reset();

 private:
  struct Remembered {
    abi::Sge sge{};
    bool last = false;
  };

  WorkRing ring_;
  Cpu* cpu_;
  Cpu::Doorbell doorbell_;
  bool remember_ = false;
  /// The ring cannot serve for this: a slot is free before its CQE is polled.
  Fifo<Remembered> buffers_;
};

class SharedReceiveQueue {
 public:
  SharedReceiveQueue(ProtectionDomain& pd, std::uint32_t depth, std::uint32_t max_sge = 1,
                     Cpu* cpu = nullptr);
  ~SharedReceiveQueue() { handle_.destroy(cpu_); }

  bool post_recv(std::span<const ReceiveRequest> requests) { return queue_.post(requests); }
  bool post_recv(const ReceiveRequest& request) { return queue_.post({&request, 1}); }
  /// Charges another core from now on.
  void run_on(Cpu& cpu) { queue_.run_on(*(cpu_ = &cpu)); }
  /// Asks for one SRQ_LIMIT_REACHED event when fewer than `limit` are posted.
  void set_limit(std::uint32_t limit);
  abi::SrqAttr query();

  std::uint32_t handle() const { return handle_.value(); }
  /// The header page, then the entries.
  Buffer& ring() { return ring_; }

 private:
  Driver& driver_;
  Cpu* cpu_;
  WorkRing::Shape shape_;
  Buffer ring_;
  PageDirectory directory_;
  ReceiveQueue queue_;
  DeviceHandle handle_{driver_, abi::Command::destroy_srq};
};

}  // namespace pvrdma::sim
