#pragma once

// What the installed verbs hide.

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "sim/system/system.h"
#include "sim/verbs/cluster.h"

namespace pvrdma::verbs {

/// Sees the send requests and completions of every process.
class WorkListener {
 public:
  struct Sender {
    std::shared_ptr<const sim::Cpu> core;
    abi::Mac peer{};  ///< Of a connected QP.
    bool signals_all = false;
  };

  /// Just before they are posted. `first` names the first of them.
  virtual void on_post(const Sender& sender, OperationId first,
                       std::span<const sim::SendRequest> requests) = 0;
  /// `notified` is when the CQ last had an event, or zero.
  virtual void on_polled(const sim::Cpu& core, const abi::Cqe& cqe, Time notified) = 0;
  virtual void on_destroyed(std::uint32_t node, std::uint32_t qp) = 0;

 protected:
  ~WorkListener() = default;
};

struct Cluster::State {
  State(Reports& reports, ClusterConfig options)
      : config(std::move(options)),
        system({.settings = config.settings,
                .nodes = config.nodes,
                .seed = config.seed,
                .make_slice = config.slice,
                .monitor = &reports.monitor()}) {
    system.params().require_payload("a workload of your own");
  }

  const ClusterConfig config;
  sim::System system;
  WorkListener* listener = nullptr;
  bool has_posted = false;
};

}  // namespace pvrdma::verbs
