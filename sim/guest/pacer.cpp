#include "sim/guest/pacer.h"

#include <algorithm>
#include <systemc>

#include "model/core/alarm.h"

namespace pvrdma::sim::guest {
namespace {

Time gap_beyond_horizon() {
  const Time horizon = now() + Pacer::kHorizon;
  return std::max(Alarm::next_due(), horizon) - horizon;
}

}  // namespace

bool run_next_alarm() {
  if (Alarm::next_due() > kEndOfTime) return false;
  // The kernel stops short of the events at its end time.
  sc_core::sc_start(delay_until(Alarm::next_due() + 1));
  return true;
}

std::optional<std::chrono::nanoseconds> Pacer::run_hardware() const {
  // Endless traffic must not keep the guests' own accesses waiting.
  constexpr int kBatch = 256;
  for (int i = 0; i < kBatch && gap_beyond_horizon() == 0; ++i) run_next_alarm();
  if (Alarm::next_due() > kEndOfTime) return std::nullopt;
  const Time gap = std::min(gap_beyond_horizon(), kSecond);
  return std::chrono::nanoseconds((gap * slowdown_ + kNanosecond - 1) / kNanosecond);
}

void Pacer::slept(std::chrono::nanoseconds duration) const {
  const Time passed = static_cast<Time>(duration.count()) * kNanosecond / slowdown_;
  const Time step = std::min(passed, gap_beyond_horizon());
  if (step > 0) sc_core::sc_start(delay_until(now() + step));
}

}  // namespace pvrdma::sim::guest
