#include "model/qp/transmit/pacer.h"

#include <algorithm>

#include "model/core/alarm.h"

namespace pvrdma {

Pacer::Pacer(const QpEnvironment& env)
    : params_(env.params.cc),
      line_rate_(static_cast<double>(env.port_rate)),
      scope_(env.scope),
      qp_signal_(scope_.signal("qp.paced_qp", 16)),
      rate_signal_(scope_.signal("qp.pace_mbps", 24)) {}

Pace& Pacer::pace_of(SendContext& context) {
  if (!context.pace) context.pace = std::make_unique<Pace>();
  return *context.pace;
}

void Pacer::set_limit(SendContext& context, double bits_per_second) {
  if (context.pace || bits_per_second != 0) pace_of(context).limit = bits_per_second;
}

double Pacer::rate_of(Pace& pace) const {
  const double controlled = pace.dcqcn ? pace.dcqcn->rate(now()) : line_rate_;
  return pace.limit != 0 ? std::min(pace.limit, controlled) : controlled;
}

Time Pacer::next_start(SendContext& context) {
  Pace& pace = *context.pace;
  const double rate = rate_of(pace);
  if (rate >= line_rate_) return 0;
  Time start = pace.last_start + static_cast<Time>(8.0 * pace.last_bytes * kSecond / rate);
  if (start <= now()) return start;
  if (pace.dcqcn) start = std::min(start, pace.dcqcn->next_change());
  waited_ += start - now();
  context.was_paced = true;
  return start;
}

void Pacer::charge(SendContext& context, std::size_t frame_size) {
  constexpr std::uint32_t kFcsPreambleAndGap = 24;
  Pace& pace = *context.pace;
  pace.last_start = now();
  pace.last_bytes = static_cast<std::uint32_t>(frame_size) + kFcsPreambleAndGap;
  if (pace.dcqcn) pace.dcqcn->on_sent(pace.last_bytes, now());
  qp_signal_.set(context.handle(), now());
  rate_signal_.set(rate_of(pace) / 1e6, now());
}

bool Pacer::on_mark(SendContext& context) {
  ++marked_;
  if (!controls_congestion()) return false;
  Pace& pace = pace_of(context);
  if (now() < pace.next_cnp_at) return false;
  pace.next_cnp_at = now() + params_.min_time_between_cnps;
  ++cnps_sent_;
  return true;
}

void Pacer::on_cnp(SendContext& context) {
  if (!controls_congestion()) return;
  ++cnps_handled_;
  std::optional<Dcqcn>& dcqcn = pace_of(context).dcqcn;
  if (dcqcn) return dcqcn->on_cnp(now());
  dcqcn.emplace(params_, line_rate_, now());
}

}  // namespace pvrdma
