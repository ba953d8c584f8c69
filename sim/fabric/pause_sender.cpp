#include "sim/fabric/pause_sender.h"

#include "sim/fabric/frame_headers.h"

namespace pvrdma::sim {
namespace {

constexpr std::uint64_t kLongestPauseBytes = std::uint64_t{0xffff} * 64;
/// After so many a pause holds unrepeated, so that a fabric that is stuck for good falls idle.
constexpr unsigned kMostRepeats = 1000;

}  // namespace

PauseSender::PauseSender(Cable& own, const Scope& scope, const std::string& prefix,
                         const roce::Mac& address)
    : own_(own),
      monitor_(scope.monitor()),
      address_(address),
      frame_time_(own.time_of(kShortestFrame + kFcsPreambleAndGap)),
      period_(own.time_of(kLongestPauseBytes / 2)),
      pauses_(scope, prefix + ".pauses_sent") {}

void PauseSender::connect(Cable& feeder, std::uint64_t further_hops) {
  feeder_ = &feeder;
  hops_ = 1 + further_hops;
}

void PauseSender::change(std::uint8_t priorities, bool pause) {
  if (feeder_ == nullptr) return;
  pausing_ = pause ? pausing_ | priorities : pausing_ & ~priorities;
  feeder_->hear_pause(priorities, pause, send(priorities, pause) + hops_ * trip());
  if (pause) {
    ++pauses_;
    repeats_left_ = kMostRepeats;
    alarm_.ring_by(now() + period_);
  } else if (pausing_ == 0) {
    alarm_.cancel();
  }
}

Time PauseSender::send(std::uint8_t priorities, bool pause) {
  const Time first_bit = own_.interject(frame_time_);
  monitor_.report_frame(pause_frame(address_, priorities, pause), first_bit);
  return first_bit;
}

void PauseSender::repeat() {
  if (on_long_pause) on_long_pause();
  if (pausing_ == 0) return;
  send(pausing_, true);
  if (--repeats_left_ != 0) alarm_.ring_by(now() + period_);
}

}  // namespace pvrdma::sim
