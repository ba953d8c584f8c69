#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/measure/path_tracker.h"
#include "sim/measure/tally.h"
#include "sim/measure/window.h"
#include "sim/verbs/cluster_state.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

/// Follows the send requests of a workload that it knows nothing of, and sorts them into flows.
class RequestLog final : public verbs::WorkListener {
 public:
  RequestLog(System& system, std::string name);

  void on_post(const Sender& sender, OperationId first,
               std::span<const SendRequest> requests) override;
  void on_polled(const Cpu& core, const abi::Cqe& cqe, Time notified) override;
  void on_destroyed(std::uint32_t node, std::uint32_t qp) override;

  void restart();
  /// In the order of the flows' first requests.
  std::vector<Result> results() const;
  const std::optional<Failure>& first_error() const { return first_error_; }

 private:
  struct Traffic {
    Result labels;
    std::shared_ptr<const Cpu> core;  ///< The window reads it, even if its process is gone.
    Tally tally;
    Window window;
  };
  struct Posted {
    OperationId operation;
    std::uint64_t id = 0;
    std::uint64_t bytes = 0;
    bool signalled = false;
    Traffic* traffic = nullptr;  ///< Null if it is not measured.
  };
  /// The core, the destination if a node has its address, and the operation.
  using FlowKey = std::tuple<const Cpu*, std::optional<std::uint32_t>, Verb>;

  Traffic* traffic_of(const Sender& sender, const SendRequest& request);
  void record_latency(const Posted& request, const Cpu& core, Time notified);
  void record_error(const Posted& request, abi::WcStatus status, Time at);

  const Monitor& monitor_;
  std::string name_;
  std::map<abi::Mac, std::uint32_t> nodes_;
  PathTracker tracker_;
  std::deque<Traffic> traffic_;
  std::map<FlowKey, Traffic*> traffic_by_key_;
  std::map<std::string, unsigned> name_uses_;
  /// By node and QP handle, the oldest first.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::deque<Posted>> in_flight_;
  std::optional<Failure> first_error_;
};

}  // namespace pvrdma::sim
