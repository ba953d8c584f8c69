#include "sim/exec/time/idle_pace.h"

#include <algorithm>

namespace pvrdma::exec {
namespace {

constexpr std::uint64_t kFreeVisits = 2;
/// Steps of one length delay both ends of an interval alike, so that programs which calibrate one
/// clock against another find the right ratio.
constexpr Time kLongestClockStep = 10 * kMicrosecond;
constexpr Time kShortestPollStep = 100 * kNanosecond;
/// A loop may do its other work only every so many polls.
constexpr Time kUsualLongestPollStep = 100 * kMicrosecond;

}  // namespace

IdlePace::Step IdlePace::visit(std::uint64_t site, Look look, Time now) {
  if (idle_since_ == kNever) idle_since_ = quiet_since_ = now;
  const auto [entry, is_new] = sites_.try_emplace(site);
  Visits& visits = entry->second;
  if (visits.round != round_) visits = {round_, 0};
  if (++visits.count <= kFreeVisits) return {0, is_new};

  const Time waited = now - std::min(now, quiet_since_);
  if (look == Look::clock) {
    watches_clock_ = true;
    return {std::clamp(waited / 64, kNanosecond, kLongestClockStep)};
  }
  ++polls_;
  const Time longest = std::max(kUsualLongestPollStep, (now - idle_since_) / 1000);
  return {std::clamp(waited / (watches_clock_ ? 16 : 4), kShortestPollStep, longest)};
}

void IdlePace::disturb(Time now) {
  ++round_;
  quiet_since_ = now;
  polls_ = 0;
}

void IdlePace::reset() {
  if (idle_since_ != kNever) *this = {};
}

Time IdlePace::skipped_blindly(Time poll_cost, Time now) const {
  if (polls_ == 0 || watches_clock_) return 0;
  const Time waited = now - std::min(now, quiet_since_);
  return waited - std::min(waited, polls_ * poll_cost);
}

}  // namespace pvrdma::exec
