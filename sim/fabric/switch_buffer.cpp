#include "sim/fabric/switch_buffer.h"

#include <algorithm>
#include <bit>

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {

SwitchBuffer::Limits SwitchBuffer::limits_of(const LinkParams& link, const SwitchParams& params,
                                             std::uint64_t further_hops, Time lookahead) {
  constexpr std::uint64_t kJumboFrame = 9216;
  Limits limits{.alpha = params.alpha * params.scale_of(link)};
  if (!params.pfc) return limits;
  // All that can still arrive once a pause is decided. At each hop, a round trip and a frame being
  // stored; then the frame that crossed the threshold, one that delays the pause, and one that has
  // just started when it is heard.
  const std::uint64_t hops = 1 + further_hops;
  const Time round_trip = hops * (2 * link.delay + params.latency) + lookahead;
  const double bytes_per_tick = static_cast<double>(link.rate) / 8 / kSecond;
  const std::uint64_t enough =
      static_cast<std::uint64_t>(static_cast<double>(round_trip) * bytes_per_tick) +
      hops * (kJumboFrame + kShortestFrame + kFcsPreambleAndGap) + 3 * kJumboFrame;
  limits.headroom = params.headroom != 0 ? params.headroom : enough;
  return limits;
}

std::uint64_t SwitchBuffer::in_pool(const Account& account) const {
  return std::max(account.bytes - account.in_headroom, params_.reserve) - params_.reserve;
}

std::uint64_t SwitchBuffer::free_with(std::uint64_t used) const {
  const std::uint64_t taken = std::popcount(priorities_) * set_aside_ + used;
  return params_.shared_buffer - std::min(params_.shared_buffer, taken);
}

std::uint64_t SwitchBuffer::threshold(const Limits& limits, std::uint64_t used) const {
  return static_cast<std::uint64_t>(limits.alpha * static_cast<double>(free_with(used)));
}

bool SwitchBuffer::admit(Account& account, const Limits& limits, unsigned priority,
                         std::uint32_t bytes) {
  Account grown{account.bytes + bytes, account.in_headroom};
  if (!is_shared()) {
    if (grown.bytes > params_.buffer + limits.headroom) return false;
  } else {
    priorities_ |= 1U << priority;
    const std::uint64_t more = in_pool(grown) - in_pool(account);
    if (more == 0 || (in_pool(grown) <= threshold(limits, used_) && more <= free_with(used_))) {
      used_ += more;
    } else {
      grown.in_headroom += bytes;
      if (grown.in_headroom > limits.headroom) return false;
    }
  }
  account = grown;
  return true;
}

void SwitchBuffer::release(Account& account, std::uint32_t bytes) {
  const std::uint64_t before = in_pool(account);
  account.bytes -= bytes;
  account.in_headroom -= std::min<std::uint64_t>(account.in_headroom, bytes);
  if (is_shared()) used_ -= before - in_pool(account);
}

bool SwitchBuffer::must_pause(const Account& account, const Limits& limits) const {
  if (!is_shared()) return account.bytes > params_.buffer;
  const std::uint64_t held = in_pool(account);
  return account.in_headroom != 0 || (held != 0 && held >= threshold(limits, used_));
}

bool SwitchBuffer::may_resume(const Account& account, const Limits& limits,
                              std::uint64_t used) const {
  if (!is_shared()) return account.bytes <= params_.buffer / 2;
  const std::uint64_t held = in_pool(account);
  return account.in_headroom == 0 &&
         (held == 0 || held + params_.resume_offset <= threshold(limits, used));
}

}  // namespace pvrdma::sim
