#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <systemc>

#include "model/abi/registers.h"
#include "model/core/drain_barrier.h"
#include "model/core/fifo.h"
#include "model/dma/dma_port.h"
#include "model/objects/object_tables.h"
#include "model/qp/common/qp_params.h"
#include "model/slice/slice.h"
#include "model/tlm/target_port.h"

namespace pvrdma {

struct QpParts;

/// Everything between doorbells and frames, as the rest of the adapter sees it.
class QpEngine : public sc_core::sc_module, private SliceClient {
 public:
  struct Environment {
    QpParams params;
    DesignOptions options;
    Scope scope;
    const abi::Mac& mac;
    ObjectTables& objects;
    std::uint64_t port_rate = 0;
  };

  DmaPort dma;
  /// BAR2.
  TargetPort doorbells;
  tlm::tlm_analysis_port<abi::Vector> interrupt{"interrupt"};
  TargetPort::Socket& ethernet_in();
  InitiatorPort::Socket& ethernet_out();

  QpEngine(const sc_core::sc_module_name& name, const Environment& environment,
           const SliceFactory& make_slice, const SliceParams& slice_params,
           const SliceLimits& limits);
  ~QpEngine() override;

  // The command processor adds an object after creating it, and removes it before erasing it.
  void add(QueuePair& qp);
  void add(const CompletionQueue& cq);
  void add(SharedReceiveQueue& srq);
  void remove(const QueuePair& qp);
  /// These two stop and detach the QPs that still use it.
  void remove(const CompletionQueue& cq);
  void remove(const SharedReceiveQueue& srq);
  void on_modified(const QueuePair& qp, abi::QpState before, std::uint32_t mask);
  /// Its attributes, with the PSNs as they are now.
  abi::QpAttr query(const QueuePair& qp) const;
  void count_violations(abi::PortAttr& port) const;

  void attach_event_rings(HostRing async, HostRing notifications);
  void set_paused_priorities(std::uint8_t priorities);
  void set_quiesced(bool quiesced);
  /// Drops everything, before the objects are erased.
  void reset();
  /// Set-ups and completions are inside it until the slice has finished with them.
  DrainBarrier& slice_work();

  std::string dump(bool only_waiting) const;

 private:
  void set_up(const SliceSetup& setup);
  Time on_doorbell(Payload& payload, Time at);

  void on_work(QueueWork work) override;
  void on_reject(const Reject& reject) override;
  void on_setup_done() override;
  void on_cqe_write(std::uint32_t cq, std::uint32_t tag, std::uint32_t slot, bool phase) override;
  void on_cqe_dropped(std::uint32_t cq, std::uint32_t tag) override;
  void on_index_write(std::uint32_t cq, std::uint32_t producer) override;
  void on_index_read(IndexRead read) override;
  void on_notify(std::uint32_t cq) override;
  void on_overflow(std::uint32_t cq) override;

  std::unique_ptr<QpParts> parts_;
  Fifo<DrainBarrier::Ticket> setups_;
};

}  // namespace pvrdma
