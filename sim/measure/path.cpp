#include "sim/measure/path.h"

#include <algorithm>
#include <utility>

namespace pvrdma::sim {

void Path::begin(const Origin& origin) {
  origin_ = origin;
  end_ = origin.start;
  stages_ = {};
  steps_.clear();
}

void Path::reach(Stage stage, Time at, Time wait) {
  if (at <= end_) return;
  if (stage == Stage::retry) write_off_attempt();
  const Interval step{stage, end_, at, std::min(wait, at - end_)};
  spent(stage).time += at - end_;
  spent(stage).wait += step.wait;
  end_ = at;

  if (!origin_.keep_steps) return;
  if (!steps_.empty() && steps_.back().stage == stage) {
    steps_.back().end = at;
    steps_.back().wait += step.wait;
  } else {
    steps_.push_back(step);
  }
}

void Path::write_off_attempt() {
  for (const Stage stage : {Stage::payload_read, Stage::transmit, Stage::wire, Stage::receive,
                            Stage::recv_wqe_fetch, Stage::payload_write, Stage::ack}) {
    const Spent lost = std::exchange(spent(stage), {});
    spent(Stage::retry).time += lost.time;
    spent(Stage::retry).wait += lost.wait;
  }
}

}  // namespace pvrdma::sim
