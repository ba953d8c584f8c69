#include "sim/measure/path.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace pvrdma::sim {
namespace {

/// The stages that are gone through again when a request is resent.
constexpr std::array kStagesOfAnAttempt{
    Stage::payload_read,   Stage::transmit,      Stage::wire, Stage::receive,
    Stage::recv_wqe_fetch, Stage::payload_write, Stage::ack};

}  // namespace

void Path::begin(const Origin& origin) {
  origin_ = origin;
  end_ = origin.start;
  used_ = 0;
  steps_.clear();
}

Path::Spent& Path::spent(Stage stage, bool at_peer) {
  const std::size_t slot = 2 * static_cast<std::size_t>(stage) + (at_peer ? 1 : 0);
  if ((used_ >> slot & 1) == 0) spent_[slot] = {};
  used_ |= std::uint64_t{1} << slot;
  return spent_[slot];
}

void Path::reach(const Milestone& milestone) {
  const Time at = milestone.at;
  if (at <= end_) return;
  if (milestone.stage == Stage::retry) write_off_attempt();
  const Interval step{milestone.stage, milestone.node, end_, at,
                      std::min(milestone.wait, at - end_)};
  const bool at_peer = step.node != origin_.node;
  if (at_peer) peer_ = step.node;
  Spent& total = spent(step.stage, at_peer);
  total.time += at - end_;
  total.wait += step.wait;
  end_ = at;

  if (!origin_.keep_steps) return;
  if (!steps_.empty() && steps_.back().stage == step.stage && steps_.back().node == step.node) {
    steps_.back().end = at;
    steps_.back().wait += step.wait;
  } else {
    steps_.push_back(step);
  }
}

void Path::append(const Path& next) {
  next.for_each([this](Stage stage, std::uint32_t node, const Spent& more) {
    if (node != origin_.node) peer_ = node;
    Spent& total = spent(stage, node != origin_.node);
    total.time += more.time;
    total.wait += more.wait;
  });
  end_ = next.end_;
  if (origin_.keep_steps) steps_.insert(steps_.end(), next.steps_.begin(), next.steps_.end());
}

void Path::write_off_attempt() {
  Spent& retry = spent(Stage::retry, false);
  for (const Stage stage : kStagesOfAnAttempt) {
    for (const bool at_peer : {false, true}) {
      const Spent lost = std::exchange(spent(stage, at_peer), {});
      retry.time += lost.time;
      retry.wait += lost.wait;
    }
  }
}

void Path::end_by(Time at) {
  if (end_ <= at) return;
  for (const Stage stage : std::views::reverse(kStagesOfAnAttempt)) {
    for (const bool at_peer : {true, false}) {
      Spent& total = spent(stage, at_peer);
      const Time taken = std::min(total.time, end_ - at);
      end_ -= taken;
      total.time -= taken;
      total.wait = std::min(total.wait, total.time);
    }
  }
  while (!steps_.empty() && steps_.back().start >= end_) steps_.pop_back();
  if (steps_.empty()) return;
  steps_.back().end = end_;
  steps_.back().wait = std::min(steps_.back().wait, end_ - steps_.back().start);
}

}  // namespace pvrdma::sim
