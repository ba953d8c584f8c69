#include "sim/workload/demand.h"

#include <algorithm>
#include <cmath>

namespace pvrdma::sim {

Demand::Demand(const Channel& channel, std::uint64_t seed, Kind kind, double rate)
    : kind_(kind),
      rate_(rate),
      sizes_(channel.sizes),
      size_random_(seed, "sizes of " + channel.name),
      arrival_random_(seed, "arrivals of " + channel.name) {
  for (std::size_t i = 1; i < sizes_.size(); ++i) sizes_[i].weight += sizes_[i - 1].weight;
}

void Demand::begin(Time at) {
  // A Poisson process has no memory, so an arrival that came too early can be drawn afresh.
  if (next_ > at) return;
  next_ = at;
  if (kind_ == Kind::poisson) draw_arrival();
}

Time Demand::next_start() const {
  if (kind_ != Kind::replay) return next_;
  return recorded_.empty() ? kNever : recorded_.front().at;
}

std::uint32_t Demand::take() {
  if (kind_ == Kind::replay) return recorded_.pop().size;
  if (kind_ == Kind::poisson) draw_arrival();
  return draw_size();
}

void Demand::draw_arrival() {
  const double gap = -std::log1p(-arrival_random_.uniform()) / rate_ * kSecond;
  next_ += static_cast<Time>(std::min(gap, static_cast<double>(kEndOfTime)));
}

std::uint32_t Demand::draw_size() {
  auto range = sizes_.begin();
  if (sizes_.size() > 1) {
    const double point = size_random_.uniform() * sizes_.back().weight;
    range =
        std::ranges::upper_bound(sizes_.begin(), sizes_.end() - 1, point, {}, &SizeRange::weight);
  }
  const std::uint64_t spread = range->max - range->min;
  return static_cast<std::uint32_t>(range->min +
                                    (spread == 0 ? 0 : size_random_.below(spread + 1)));
}

}  // namespace pvrdma::sim
