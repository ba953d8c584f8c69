#include "model/qp/transmit/hpcc.h"

#include <algorithm>

namespace pvrdma {
namespace {

double in_seconds(Time time) { return static_cast<double>(time) / kSecond; }

}  // namespace

CongestionControl::Allowance Hpcc::allowance(Time /*now*/) {
  return {.rate = rate_, .window = rate_ / 8 * in_seconds(start_.base_round_trip)};
}

void Hpcc::on_ack(const Ack& ack) {
  if (ack.hops.empty()) return;
  if (last_hops_.size() != ack.hops.size()) {
    last_hops_.assign(ack.hops.begin(), ack.hops.end());
    round_ends_at_ = ack.sent_bytes;
    return;
  }
  if (ack.hops.front().at <= last_hops_.front().at) return;  // Overtaken.
  update_use(ack.hops);

  const bool scales = use_ >= params_->hpcc_eta || stage_ >= params_->hpcc_max_stage;
  const double wanted = (scales ? reference_ * params_->hpcc_eta / use_ : reference_) +
                        static_cast<double>(params_->hpcc_ai_rate);
  rate_ = std::min(std::max(wanted, static_cast<double>(params_->hpcc_min_rate)), start_.line_rate);
  if (ack.acknowledged_bytes <= round_ends_at_) return;
  reference_ = rate_;
  stage_ = scales ? 0 : stage_ + 1;
  round_ends_at_ = ack.sent_bytes;
}

void Hpcc::update_use(std::span<const HopRecord> hops) {
  const double round_trip = in_seconds(start_.base_round_trip);
  double greatest = 0;
  double weight = 0;
  for (std::size_t i = 0; i < hops.size(); ++i) {
    const HopRecord& hop = hops[i];
    HopRecord& last = last_hops_[i];
    const double between = in_seconds(hop.at - last.at);
    const auto sent = static_cast<double>(hop.bytes_sent - last.bytes_sent);
    const auto queued = static_cast<double>(std::min(hop.queue_bytes, last.queue_bytes));
    const double use = 8 * (sent / between + queued / round_trip) / hop.rate;
    if (use > greatest) {
      greatest = use;
      weight = std::min(between / round_trip, 1.0);
    }
    last = hop;
  }
  use_ += weight * (greatest - use_);
}

}  // namespace pvrdma
