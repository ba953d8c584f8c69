#include "model/pci/deadlock_watchdog.h"

#include <fmt/core.h>

#include <utility>

#include "model/core/quantity.h"

namespace pvrdma {
namespace {

/// The two ends of PCIe's default range of completion timeouts.
constexpr Time kEarliestTimeout = 50 * kMicrosecond;
constexpr Time kLatestTimeout = 50 * kMillisecond;

}  // namespace

DeadlockWatchdog::DeadlockWatchdog(const Scope& scope, Time command_time,
                                   std::function<void()> give_up)
    : scope_(scope), period_(command_time + 2 * kEarliestTimeout), give_up_(std::move(give_up)) {}

Counter DeadlockWatchdog::dma_requests() const {
  return scope_.counter("dma.reads") + scope_.counter("dma.writes");
}

void DeadlockWatchdog::begin_wait(Time at) {
  if (waits_++ != 0) return;
  requests_seen_ = dma_requests();
  warned_ = false;
  alarm_.ring_by(at + period_);
}

void DeadlockWatchdog::end_wait() {
  if (--waits_ == 0) alarm_.cancel();
}

void DeadlockWatchdog::check() {
  const Counter requests = dma_requests();
  if (std::exchange(requests_seen_, requests) != requests) {
    warned_ = false;
    alarm_.ring_by(now() + period_);
  } else if (std::exchange(warned_, true)) {
    give_up_();
  } else {
    scope_.diagnose(
        "mmio_deadlock",
        fmt::format(
            "a b_transport to a BAR waits for DMA, which has not moved for {}. The bus must "
            "not stay locked meanwhile; unless DMA moves within {}, the access fails",
            format_quantity(period_, Unit::time), format_quantity(kLatestTimeout, Unit::time)),
        now());
    alarm_.ring_by(now() + kLatestTimeout);
  }
}

}  // namespace pvrdma
