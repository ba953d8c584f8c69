#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/abi/registers.h"
#include "model/core/alarm.h"
#include "model/core/fifo.h"
#include "model/core/scope.h"
#include "model/dma/dma_port.h"
#include "model/objects/host_ring.h"

namespace pvrdma {

using InterruptLine = tlm::tlm_analysis_if<abi::Vector>;

/// The async ring or the CQ notification ring. Entries wait on chip while it is full.
class EventRing {
 public:
  /// `name` is the group of its counter and signals.
  EventRing(const Scope& scope, const std::string& name, DmaPort& dma, InterruptLine& interrupts,
            abi::Vector vector, Time first_retry);

  /// A ring without pages stops it.
  void attach(HostRing ring);
  /// The ring takes as many of the entry's low bytes as its stride.
  void push(std::uint64_t entry);

 private:
  void drain();
  void interrupt_when_written();
  void read_consumer();
  void on_consumer(const DmaResult& result);

  Scope scope_;
  std::string name_;
  DmaPort& dma_;
  InterruptLine& interrupts_;
  abi::Vector vector_;
  Time first_retry_;
  HostRing ring_;
  Fifo<std::uint64_t> waiting_;
  std::uint32_t producer_ = 0;
  std::uint32_t consumer_ = 0;
  std::uint32_t epoch_ = 0;
  bool reading_ = false;
  Time retry_ = 0;
  Alarm retry_alarm_{[this] { read_consumer(); }};
  std::uint64_t interrupt_after_ = 0;  ///< The count of DMA writes that the interrupt announces.
  Alarm interrupt_alarm_{[this] { interrupt_when_written(); }};
  Count written_;
  Signal producer_signal_;
  Signal entry_signal_;
  Signal waiting_signal_;
};

}  // namespace pvrdma
