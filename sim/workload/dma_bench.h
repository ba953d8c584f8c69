#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sim/host/bare_dma.h"
#include "sim/host/machine.h"
#include "sim/measure/tally.h"
#include "sim/workload/layout.h"
#include "sim/workload/runner.h"
#include "sim/workload/test_plan.h"

namespace pvrdma::sim {

/// An adapter's DMA engine alone on a host's link, in the manner of pcie-bench.
class DmaBench : private Task {
 public:
  DmaBench(const NodeParams& params, const Scope& scope, Runner& runner);

  void run(const TestPlan& plan, std::vector<Result>& results);

 private:
  void begin(const Round& round, std::function<void()> finished) override;
  std::string waits_for() const override;
  Headway headway() const override;

  Result measure(const TestPlan& plan, const TestPlan::Point& point);
  void issue();
  void end_oldest(std::span<const std::uint8_t> bytes, Time wait);

  Runner& runner_;
  Machine machine_;
  BareDma dma_;
  const Channel* channel_ = nullptr;
  const Layout* layout_ = nullptr;
  Tally* tally_ = nullptr;
  Buffer buffer_;
  Round round_;
  std::function<void()> finished_;
  std::uint32_t issued_ = 0;  ///< In this round.
  std::uint64_t ended_ = 0;   ///< Of this size.
  Fifo<Time> starts_;         ///< Of the transfers in flight, which end in order.
  Path path_;
  Alarm wake_{[this] { issue(); }};
};

}  // namespace pvrdma::sim
