#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/workload/collective_task.h"
#include "sim/workload/stream.h"
#include "sim/workload/transfers.h"

namespace pvrdma::sim {

/// What gives one result of a scenario: a task, and its measurement.
class Participant {
 public:
  virtual ~Participant() = default;

  const FlowPlan& plan() const { return plan_; }
  const Tally& tally() const { return tally_; }
  const std::vector<std::uint32_t>& nodes() const { return setup_.nodes; }
  /// Once all are set up. `shares_nodes` says whether another uses one of its nodes.
  Measurement& begin(bool shares_nodes);
  /// After the run.
  virtual Result report(std::vector<std::string>& warnings) = 0;

 protected:
  Participant(const FlowPlan& plan, Testbed& testbed);
  /// All but its limit.
  Result measured(Result blank);

  const FlowPlan& plan_;
  Testbed& testbed_;
  Tally tally_;
  Measurement::Setup setup_;

 private:
  std::optional<Measurement> measurement_;
};

/// It has its cores to itself at each end.
class RunningFlow final : public Participant {
 public:
  RunningFlow(const FlowPlan& plan, Testbed& testbed);
  Stream& stream() { return stream_; }
  Result report(std::vector<std::string>& warnings) override;

 private:
  Cores requester_;
  Cores responder_;
  Stream stream_;
};

class RunningTraffic final : public Participant {
 public:
  RunningTraffic(const TrafficPlan& plan, Testbed& testbed);
  Result report(std::vector<std::string>& warnings) override;

 private:
  const TrafficPlan& traffic_;
  Transfers transfers_;
};

class RunningCollective final : public Participant {
 public:
  RunningCollective(const CollectivePlan& plan, Testbed& testbed);
  Result report(std::vector<std::string>& warnings) override;

 private:
  const CollectivePlan& collective_;
  CollectiveTask task_;
};

}  // namespace pvrdma::sim
