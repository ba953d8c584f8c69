#include "sim/measure/series_recorder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/fabric/cable.h"
#include "sim/fabric/queue_gauge.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostSamples = 256;
constexpr std::size_t kMostFlowLines = 8;

double mean_of_two(double one, double other) {
  return std::isnan(one) || std::isnan(other) ? std::fmax(one, other) : (one + other) / 2;
}

double greater_of_two(double one, double other) { return std::max(one, other); }

}  // namespace

SeriesRecorder::SeriesRecorder(const Monitor& monitor, Fabric& fabric, std::vector<Source> sources,
                               const std::vector<std::uint32_t>& paced_nodes)
    : sources_(std::move(sources)), landed_(sources_.size()), start_(now()) {
  for (const DirectedLink& link : fabric.links()) links_.push_back({link, link.cable->busy()});
  for (const std::uint32_t node : paced_nodes) {
    const auto& counters = monitor.accounts("node." + std::to_string(node))->counters;
    paced_.push_back({counters.at("qp.paced_packets"), counters.at("qp.paced_mbps_sum")});
  }
}

void SeriesRecorder::put(TimeSeries::Kind kind, const std::string& name, double value,
                         double (*merge)(double, double)) {
  if (next_line_ == lines_.size()) lines_.push_back({kind, name, merge});
  lines_[next_line_++].values.push_back(value);
}

void SeriesRecorder::sample() {
  sample_at(due());
  if (++samples_ < kMostSamples) return;
  samples_ /= 2;
  step_ *= 2;
  for (Line& line : lines_) {
    for (std::size_t i = 0; i < samples_; ++i)
      line.values[i] = line.merge(line.values[2 * i], line.values[2 * i + 1]);
    line.values.resize(samples_);
  }
}

void SeriesRecorder::sample_at(Time at) {
  next_line_ = 0;
  sample_throughput();
  sample_links(at);
  if (!paced_.empty()) sample_rates();
}

void SeriesRecorder::sample_throughput() {
  double total = 0;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const std::uint64_t landed = sources_[i].tally->landed_bytes;
    const double gbps =
        8 * static_cast<double>(landed - std::exchange(landed_[i], landed)) / to_ns(step_);
    total += gbps;
    if (i < kMostFlowLines) put(TimeSeries::kThroughput, sources_[i].name, gbps, mean_of_two);
  }
  if (sources_.size() > 1) put(TimeSeries::kThroughput, "total", total, mean_of_two);
}

void SeriesRecorder::sample_links(Time at) {
  QueueGauge::Reading deepest;
  std::uint64_t pauses = 0;
  for (Link& each : links_) {
    pauses += each.link.cable->pauses_received();
    if (each.link.queue == nullptr) continue;
    const QueueGauge::Reading reading = each.link.queue->read(at);
    each.queue_area += reading.area;
    each.peak = std::max(each.peak, reading.peak);
    deepest = {std::max(deepest.area, reading.area), std::max(deepest.peak, reading.peak)};
  }
  const auto step = static_cast<double>(step_);
  put(TimeSeries::kQueue, "peak", static_cast<double>(deepest.peak), greater_of_two);
  put(TimeSeries::kQueue, "mean", deepest.area / step, mean_of_two);
  put(TimeSeries::kPauses, "all links",
      static_cast<double>(pauses - std::exchange(pauses_, pauses)) * kMillisecond / step,
      mean_of_two);
}

void SeriesRecorder::sample_rates() {
  std::vector<double> rates;
  for (PacedNode& node : paced_) {
    const Counter packets = node.packets.total();
    if (packets == node.packets_before) continue;
    const Counter mbps = node.mbps.total();
    rates.push_back(static_cast<double>(mbps - std::exchange(node.mbps_before, mbps)) / 1000 /
                    static_cast<double>(packets - std::exchange(node.packets_before, packets)));
  }
  if (rates.empty()) rates.push_back(NAN);
  const double sum = std::accumulate(rates.begin(), rates.end(), 0.0);
  put(TimeSeries::kRate, "highest", std::ranges::max(rates), mean_of_two);
  put(TimeSeries::kRate, "mean", sum / static_cast<double>(rates.size()), mean_of_two);
  put(TimeSeries::kRate, "lowest", std::ranges::min(rates), mean_of_two);
}

void SeriesRecorder::finish(Outcome& outcome) {
  sample_at(now());
  TimeSeries& series = outcome.series.emplace(TimeSeries{to_ns(start_), to_ns(step_)});
  for (Line& line : lines_)
    series.lines.push_back({TimeSeries::kKindNames[line.kind], line.name, std::move(line.values)});
  const auto duration = static_cast<double>(std::max<Time>(now() - start_, 1));
  for (const Link& each : links_) {
    const Cable& cable = *each.link.cable;
    const auto busy = static_cast<double>(cable.busy() - each.busy_before);
    outcome.links.push_back({each.link.from, each.link.to, std::min(1.0, busy / duration),
                             each.queue_area / duration, each.peak, cable.pauses_received()});
  }
}

}  // namespace pvrdma::sim
