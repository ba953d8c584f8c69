#include "sim/workload/measurement.h"

#include <algorithm>
#include <utility>

#include "sim/workload/runner.h"

namespace pvrdma::sim {
namespace {

std::set<std::string> trunks_of(const std::vector<Task*>& tasks) {
  std::set<std::string> all;
  for (const Task* task : tasks) all.merge(task->trunks());
  return all;
}

}  // namespace

Measurement::Measurement(Runner& runner, const Monitor& monitor, Tally& tally, Setup setup)
    : runner_(runner),
      tally_(tally),
      setup_(std::move(setup)),
      window_(monitor, setup_.nodes, setup_.cores, trunks_of(setup_.tasks)) {
  tally.on_opening = [this] { window_.open(); };
}

void Measurement::begin() {
  // If it fails before it measures anything, the counters then say what went wrong.
  window_.open();
  const Round& round = setup_.round;
  warming_up_ = round.warmup != 0 && !setup_.is_replay;
  run_round(warming_up_ ? Round{.warmup = round.warmup, .count = 0, .delay = round.delay} : round);
}

void Measurement::run_round(const Round& round) {
  running_ = setup_.tasks.size();
  for (Task* task : setup_.tasks) task->begin(round, [this] { on_task_finished(); });
}

void Measurement::on_task_finished() {
  if (--running_ != 0) return;
  if (!tally_.errors.empty()) warming_up_ = false;
  if (!warming_up_) return alarm_.ring_by(tally_.end);
  // A core's clock runs ahead, by much if it has many receives to post again.
  Time idle_at = now();
  for (const Cpu* core : setup_.cores) idle_at = std::max(idle_at, core->time());
  alarm_.ring_by(settled_after(idle_at, setup_.settling));
}

void Measurement::go_on() {
  if (std::exchange(warming_up_, false)) {
    return run_round({.count = setup_.round.count, .duration = setup_.round.duration});
  }
  if (setup_.shares_nodes) window_.close();
  runner_.measurement_finished();
}

std::string Measurement::waits_for() const {
  std::string text;
  for (const Task* task : setup_.tasks) {
    if (const std::string wait = task->waits_for(); !wait.empty()) text += "\n" + wait;
  }
  return text;
}

double Measurement::fraction_done() const {
  if (running_ == 0 && !warming_up_) return 1;
  double issued = 0;
  double done = 0;
  for (const Task* task : setup_.tasks) {
    issued += static_cast<double>(task->headway().issued);
    done += task->headway().done;
  }
  const Round& round = setup_.round;
  const double by_count =
      done / static_cast<double>(setup_.tasks.size() * (round.warmup + round.count));
  if (round.duration == kNever || tally_.start > now()) return by_count;
  // What has been posted in time must still be moved, however long that takes.
  const double by_time = std::min(1.0, to_ns(now() - tally_.start) / to_ns(round.duration));
  return std::max(by_count, by_time * done / issued);
}

void Measurement::report(Result& result, bool with_throughput, std::uint64_t messages) {
  window_.close();
  tally_.report(result, setup_.round.planned() * setup_.tasks.size(), with_throughput);
  window_.report(result, tally_.duration());
  if (!setup_.shares_nodes)
    window_.report_pcie(result, (tally_.issued + tally_.carried) * messages);
}

}  // namespace pvrdma::sim
