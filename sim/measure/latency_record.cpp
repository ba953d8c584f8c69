#include "sim/measure/latency_record.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

namespace pvrdma::sim {
namespace {

/// Every percent, and finer steps into the tail.
std::vector<double> distribution_fractions() {
  std::vector<double> fractions;
  fractions.reserve(106);
  for (int percent = 0; percent < 100; ++percent) fractions.push_back(percent / 100.0);
  fractions.insert(fractions.end(), {0.995, 0.998, 0.999, 0.9995, 0.9999, 1});
  return fractions;
}

}  // namespace

LatencyRecord::LatencyRecord(std::string flow, RequestHook hook)
    : flow_(std::move(flow)), hook_(std::move(hook)) {}

void LatencyRecord::add(std::span<const Path* const> legs) {
  legs_ = legs.size();
  Time total = 0;
  for (const Path* leg : legs) total += leg->latency();
  histogram_.add(total);

  std::unique_ptr<Sums>& sums = sums_[total];
  if (!sums) sums = std::make_unique<Sums>();
  ++sums->count;
  for (const Path* leg : legs) {
    leg->for_each([&](Stage stage, std::uint32_t node, const Path::Spent& spent) {
      const std::size_t index = index_of({stage, names_nodes_ ? node : 0});
      if (index >= sums->at.size()) sums->at.resize(places_.size());
      sums->at[index].time += static_cast<double>(spent.time);
      sums->at[index].wait += static_cast<double>(spent.wait);
    });
  }
  if (wants_steps()) keep_steps(legs);
}

std::size_t LatencyRecord::index_of(const Place& place) {
  const bool elsewhere = !places_.empty() && place.second != places_.front().second;
  std::uint8_t& index = indices_[static_cast<std::size_t>(place.first)][elsewhere ? 1 : 0];
  if (index == 0) {
    places_.push_back(place);
    index = static_cast<std::uint8_t>(places_.size());
  }
  return index - 1U;
}

void LatencyRecord::keep_steps(std::span<const Path* const> legs) {
  std::vector<Step> steps;
  for (const Path* leg : legs) {
    for (const Path::Interval& step : leg->steps()) {
      steps.push_back({std::string(name_of(step.stage)), step.node, to_ns(step.start),
                       to_ns(step.end), to_ns(step.wait), leg->origin().node});
    }
  }
  if (hook_) hook_(flow_, legs.front()->origin().bytes, steps);
  if (waterfall_.empty()) waterfall_ = std::move(steps);
}

std::vector<StageTime> LatencyRecord::stages_of_slowest(double count) const {
  std::map<Place, Sum> totals;
  double to_skip = static_cast<double>(histogram_.count()) - count;
  sums_.for_each([&](const std::unique_ptr<Sums>& sums, Time /*middle*/) {
    if (!sums) return;
    const double skipped = std::min(to_skip, sums->count);
    to_skip -= skipped;
    const double share = 1 - skipped / sums->count;
    for (std::size_t index = 0; index < sums->at.size(); ++index) {
      Sum& total = totals[places_[index]];
      total.time += share * sums->at[index].time;
      total.wait += share * sums->at[index].wait;
    }
  });

  const double divisor = count * static_cast<double>(legs_ * kNanosecond);
  std::vector<StageTime> stages;
  for (const auto& [place, total] : totals) {
    if (total.time == 0) continue;
    const std::string_view name = name_of(place.first);
    if (stages.empty() || stages.back().name != name) stages.push_back({std::string(name)});
    StageTime& stage = stages.back();
    const NodeTime part{place.second, total.time / divisor, total.wait / divisor};
    if (names_nodes_ && part.mean_ns > stage.mean_ns) stage.node = part.node;
    stage.mean_ns += part.mean_ns;
    stage.wait_ns += part.wait_ns;
    if (names_nodes_) stage.by_node.push_back(part);
  }
  return stages;
}

void LatencyRecord::report(Result& result) const {
  if (histogram_.count() == 0) return;
  const auto divisor = static_cast<double>(legs_ * kNanosecond);
  const auto ns = [divisor](Time total) { return static_cast<double>(total) / divisor; };

  const std::vector<Time> usual = histogram_.quantiles(std::array{0.5, 0.99, 0.999});
  result.latency_ns = Latency{.min = ns(histogram_.min()),
                              .p50 = ns(usual[0]),
                              .mean = histogram_.mean() / divisor,
                              .p99 = ns(usual[1]),
                              .p999 = ns(usual[2]),
                              .max = ns(histogram_.max())};
  const std::vector<double> fractions = distribution_fractions();
  const std::vector<Time> values = histogram_.quantiles(fractions);
  for (std::size_t i = 0; i < values.size(); ++i) {
    result.distribution.push_back({fractions[i], ns(values[i])});
  }

  const auto count = static_cast<double>(histogram_.count());
  result.stages = stages_of_slowest(count);
  result.tail_stages = stages_of_slowest(std::ceil(count / 100));
  result.waterfall = waterfall_;
}

}  // namespace pvrdma::sim
