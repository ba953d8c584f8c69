#include "model/qp/transmit/dcqcn.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pvrdma {
namespace {

constexpr double kUnit = 1024;

double capped(std::uint64_t stated, double greatest) {
  return stated != 0 ? std::min(static_cast<double>(stated), greatest) : greatest;
}

}  // namespace

CongestionControl::Allowance Dcqcn::allowance(Time now) {
  catch_up(now);
  return {.rate = rate_, .until = next_change()};
}

void Dcqcn::on_sent(std::uint32_t bytes, Time now) {
  catch_up(now);
  if (params_->rpg_byte_reset == 0 || increase_at_ == kNever) return;
  bytes_ += bytes;
  if (bytes_ < params_->rpg_byte_reset) return;
  bytes_ = 0;
  increase(byte_stage_);
}

void Dcqcn::on_cnp(Time now) {
  if (first_cnp_at_ == kNever) {
    start_timers(now);
  } else {
    catch_up(now);
    update_alpha(now);
    cnp_since_update_ = true;
  }
  const Time period = params_->rate_reduce_monitor_period;
  cut_at_ = now + period - (now - first_cnp_at_) % period;
}

void Dcqcn::start_timers(Time at) {
  greatest_ = capped(params_->rpg_max_rate, greatest_);
  target_ = rate_ = capped(params_->rate_to_set_on_first_cnp, greatest_);
  alpha_ = static_cast<double>(params_->initial_alpha_value) / kUnit;
  first_cnp_at_ = alpha_at_ = at;
}

void Dcqcn::catch_up(Time at) {
  while (next_change() <= at) {
    if (cut_at_ <= increase_at_) {
      cut(std::exchange(cut_at_, kNever));
    } else {
      increase_at_ += params_->rpg_time_reset;
      increase(time_stage_);
    }
  }
}

void Dcqcn::update_alpha(Time at) {
  const std::uint64_t periods = (at - alpha_at_) / params_->dce_tcp_rtt;
  if (periods == 0) return;
  const double kept = static_cast<double>(params_->dce_tcp_g) / kUnit;
  alpha_ = kept * alpha_ + (std::exchange(cnp_since_update_, false) ? 1 - kept : 0);
  alpha_ *= std::pow(kept, static_cast<double>(periods - 1));
  alpha_at_ += periods * params_->dce_tcp_rtt;
}

void Dcqcn::cut(Time at) {
  update_alpha(at);
  // A burst of cuts keeps the old target, so that the rate comes back in a few periods.
  if (params_->clamp_tgt_rate || byte_stage_ != 0 ||
      (time_stage_ != 0 && params_->clamp_tgt_rate_after_time_inc))
    target_ = rate_;
  const double left = 1 - std::ldexp(alpha_ * kUnit, -static_cast<int>(params_->rpg_gd));
  rate_ = std::max(rate_ * std::max(left, params_->rpg_min_dec_fac),
                   capped(params_->rpg_min_rate, greatest_));
  bytes_ = time_stage_ = byte_stage_ = 0;
  increase_at_ = at + params_->rpg_time_reset;
}

void Dcqcn::increase(std::uint64_t& stage) {
  const std::uint64_t lesser =
      params_->rpg_byte_reset != 0 ? std::min(time_stage_, byte_stage_) : time_stage_;
  if (std::max(time_stage_, byte_stage_) >= params_->rpg_threshold) {
    const bool hyper = lesser > params_->rpg_threshold;
    target_ += static_cast<double>(hyper ? params_->rpg_hai_rate : params_->rpg_ai_rate);
    target_ = std::min(target_, greatest_);
  }
  ++stage;
  rate_ = (rate_ + target_) / 2;
  if (greatest_ - rate_ >= 1) return;
  rate_ = greatest_;
  increase_at_ = kNever;
}

}  // namespace pvrdma
