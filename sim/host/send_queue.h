#pragma once

#include <cstdint>
#include <span>

#include "model/core/operation.h"
#include "sim/host/objects.h"
#include "sim/host/verbs_types.h"
#include "sim/host/work_ring.h"

namespace pvrdma::sim {

/// The requests of a QP, and the choice of doorbell that the design options allow.
class SendQueue {
 public:
  SendQueue(const WorkRing& ring, Context& context, Cpu& cpu, std::uint32_t max_inline);

  /// Without a consumer index: a CQE says that this many WQEs are done with.
  void note_consumed(std::uint32_t count) { ring_.note_consumed(count); }

  void attach(std::uint32_t qp) { qp_ = qp; }
  void run_on(Cpu& cpu) { cpu_ = &cpu; }
  /// Whether they fit. Throws std::invalid_argument if one exceeds the QP's limits.
  bool accepts(std::span<const SendRequest> requests);
  /// All with one doorbell, or none if they do not fit.
  bool post(std::span<const SendRequest> requests);
  /// Posts these bytes as a WQE, unchecked and never pushed.
  bool post_raw(std::span<const std::uint8_t> wqe);
  void reset() { ring_.reset(); }

  OperationId next_operation() const { return {scope_.node(), qp_, ring_.posted(), Branch::trunk}; }

 private:
  struct Wqe {
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    std::uint32_t compact_size = 0;  ///< Zero without that option.
    bool pushable = false;
  };

  bool is_inline(const SendRequest& request) const {
    return max_inline_ != 0 && (request.flags & abi::kSendInline) != 0;
  }
  void check(const SendRequest& request) const;
  Wqe build(const SendRequest& request);
  std::uint32_t copy_inline(std::uint64_t address, std::span<const abi::Sge> sges);
  void ring_doorbell(const Wqe& only, std::size_t requests);

  WorkRing ring_;
  Cpu* cpu_;
  const Scope& scope_;
  std::uint64_t uar_;
  std::uint32_t qp_ = 0;
  std::uint32_t max_inline_;
  bool indexed_;
  bool pushes_;
  bool compact_;
};

}  // namespace pvrdma::sim
