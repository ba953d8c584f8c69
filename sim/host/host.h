#pragma once

// A host and its verbs: the one header that a program needs.

#include <memory>

#include "sim/host/completion_queue.h"
#include "sim/host/driver.h"
#include "sim/host/machine.h"
#include "sim/host/objects.h"
#include "sim/host/queue_pair.h"
#include "sim/host/receive_queue.h"
#include "sim/host/stepping.h"

namespace pvrdma::sim {

class Host {
 public:
  Host(const char* name, const HostParams& params, const Scope& scope, const abi::Mac& mac);
  ~Host();

  /// What loading and unloading the kernel module do.
  void probe(const ProbeOptions& options = {});
  void remove();

  Buffer allocate(std::uint64_t size) { return {machine_.memory, size}; }
  Machine& machine() { return machine_; }
  Driver& driver() { return driver_; }

 private:
  class ManagementQp;

  Machine machine_;
  Driver driver_;
  std::unique_ptr<ManagementQp> management_;
};

}  // namespace pvrdma::sim
