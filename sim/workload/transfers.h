#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/workload/exchange.h"
#include "sim/workload/task.h"
#include "sim/workload/traffic_plan.h"

namespace pvrdma::sim {

/// Runs a load or a flow file. A transfer takes the QP of its pair of nodes that has been idle
/// longest, or waits for one. The pairs share each node's cores.
class Transfers : public Task {
 public:
  Transfers(Testbed& testbed, const TrafficPlan& plan, Tally& tally);
  ~Transfers() override;

  /// There is one round, and the plan's reader decides its end.
  void begin(const Round& round, std::function<void()> finished) override;
  std::string waits_for() const override;
  Headway headway() const override { return {arrived_, static_cast<double>(ended_)}; }
  std::set<std::string> trunks() const override;

  std::vector<std::uint32_t> nodes() const;
  std::vector<const Cpu*> cores() const;
  /// The measured transfers that found no idle QP.
  std::uint64_t waited() const { return waited_; }

 private:
  class Pair;

  void feed();
  void finish_if_done();

  Runner& runner_;
  Tally& tally_;
  std::map<std::uint32_t, Cores> cores_;
  std::vector<std::unique_ptr<Pair>> pairs_;
  std::unordered_map<std::uint64_t, Pair*> by_key_;
  Traffic::Reader read_;
  std::optional<Transfer> next_;
  Time origin_ = 0;
  std::uint64_t warmup_ = 0;
  std::function<void()> finished_;
  std::uint64_t arrived_ = 0;
  std::uint64_t ended_ = 0;
  std::uint64_t waited_ = 0;
  std::size_t busy_pairs_ = 0;
  bool exhausted_ = false;
  Alarm alarm_{[this] { feed(); }};
};

}  // namespace pvrdma::sim
