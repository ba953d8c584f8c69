#include "sim/workload/demand.h"

#include <algorithm>
#include <string>

#include "sim/workload/layout.h"

namespace pvrdma::sim {

namespace {

std::string stream_name(const char* what, const Channel& channel, std::uint32_t thread) {
  return what + (" of " + channel.name) + (thread == 0 ? "" : "\n" + std::to_string(thread));
}

}  // namespace

Demand::Demand(const Channel& channel, std::uint64_t seed, Kind kind, double rate,
               std::uint32_t thread)
    : kind_(kind),
      rate_(rate *
            (static_cast<double>(channel.qps_of(thread)) / static_cast<double>(channel.qps))),
      sizes_(channel.sizes),
      size_random_(seed, stream_name("sizes", channel, thread)),
      arrival_random_(seed, stream_name("arrivals", channel, thread)) {
  if (channel.shape.access != Access::sequential) {
    const std::string from = " from " + std::to_string(channel.src);
    draws_ = std::make_unique<Draws>(
        Draws{{seed, stream_name("places", channel, thread) + from},
              {channel.shape, channel.qps_of(thread)},
              {channel.shape, std::max<std::uint64_t>(Layout(channel).places(), 1)}});
  }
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
  return static_cast<std::uint32_t>(sizes_.draw(size_random_));
}

void Demand::draw_arrival() {
  const double gap = arrival_random_.exponential() / rate_ * kSecond;
  next_ += static_cast<Time>(std::min(gap, static_cast<double>(kEndOfTime)));
}

}  // namespace pvrdma::sim
