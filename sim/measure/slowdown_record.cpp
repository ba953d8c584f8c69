#include "sim/measure/slowdown_record.h"

#include <algorithm>
#include <array>

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kSmallestGroup = 1000;
/// A histogram takes whole numbers.
constexpr double kScale = 10000;

}  // namespace

double IdleCurve::time_of(std::uint64_t size, bool is_first) const {
  const auto time = [is_first](const Point& point) {
    return static_cast<double>(is_first ? point.first : point.later);
  };
  if (points.size() == 1) return time(points.front());
  const auto above =
      std::ranges::lower_bound(points.begin() + 1, points.end() - 1, size, {}, &Point::size);
  const Point& below = above[-1];
  const double along = (static_cast<double>(size) - static_cast<double>(below.size)) /
                       static_cast<double>(above->size - below.size);
  return time(below) + along * (time(*above) - time(below));
}

void SlowdownRecord::add(std::uint64_t size, Time latency, const IdleCurve& idle, bool is_first) {
  if (idle.points.empty()) return;
  std::uint64_t bound = kSmallestGroup;
  while (bound < size) bound *= 10;
  Group& group = groups_[bound];
  const double slowdown = static_cast<double>(latency) / idle.time_of(size, is_first);
  group.slowdowns.add(static_cast<Time>(kScale * std::max(slowdown, 1.0)));
  group.latencies.add(latency);
}

void SlowdownRecord::report(Result& result) const {
  for (const auto& [bound, group] : groups_) {
    const std::vector<Time> slowdowns = group.slowdowns.quantiles(std::array{0.5, 0.95, 0.99});
    const std::vector<Time> latencies = group.latencies.quantiles(std::array{0.5, 0.99});
    result.slowdown.push_back({.from_bytes = bound == kSmallestGroup ? 0 : bound / 10 + 1,
                               .to_bytes = bound,
                               .count = group.slowdowns.count(),
                               .mean = group.slowdowns.mean() / kScale,
                               .p50 = static_cast<double>(slowdowns[0]) / kScale,
                               .p95 = static_cast<double>(slowdowns[1]) / kScale,
                               .p99 = static_cast<double>(slowdowns[2]) / kScale,
                               .p50_ns = to_ns(latencies[0]),
                               .p99_ns = to_ns(latencies[1])});
  }
}

}  // namespace pvrdma::sim
