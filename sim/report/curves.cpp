#include "sim/report/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostCurves = 256;
constexpr std::size_t kMostPointsInChart = 20000;

}  // namespace

bool spans_widely(const std::set<double>& values) {
  constexpr double kWidestLinearRange = 30;
  return !values.empty() && *values.rbegin() > kWidestLinearRange * *values.begin();
}

LineChart::Scale y_scale_for(const LineChart& chart) {
  std::set<double> values;
  for (const LineChart::Series& series : chart.series) {
    for (const auto& point : series.points) values.insert(point.second);
  }
  return spans_widely(values) ? LineChart::Scale::log : LineChart::Scale::linear;
}

LineChart size_axis() {
  return {.x_title = "message size, bytes", .x_scale = LineChart::Scale::log2};
}

Curves::Curves(std::size_t points_each)
    : most_curves_(std::clamp<std::size_t>(kMostPointsInChart / points_each, 1, kMostCurves)) {}

void Curves::add(const Result& result, const std::string& curve, double x) {
  if (names_.size() == most_curves_ && !names_.contains(curve)) {
    left_out_ = true;
    return;
  }
  names_.insert(curve);
  const auto plot = [&](Plot& chart, double y) {
    auto& points = series_named(chart.curves, curve).points;
    const std::pair point(x, y);
    if (result.load && result.load->saturated) chart.saturated.points.push_back(point);
    points.insert(std::ranges::upper_bound(points, point), point);
  };
  if (result.latency_ns) {
    plot(mean_, result.latency_ns->mean / 1000);
    plot(tail_, result.latency_ns->p99 / 1000);
    tail_differs_ |= result.latency_ns->p99 > 1.01 * result.latency_ns->mean;
  }
  if (result.bandwidth_gbps) plot(bandwidth_, *result.bandwidth_gbps);
  if (result.rate_mpps) plot(rate_, *result.rate_mpps);
}

void Curves::draw(Page& page, const LineChart& axes) const {
  const auto chart_of = [&](const char* title, const char* y_title, const Plot& plot) {
    LineChart chart = axes;
    chart.title = left_out_ ? fmt::format("{} (the first {} curves)", title, most_curves_) : title;
    chart.y_title = y_title;
    chart.series = plot.curves;
    chart.series.push_back(plot.saturated);
    return chart;
  };
  const auto draw_latency = [&page](LineChart chart) {
    chart.y_scale = y_scale_for(chart);
    page.chart(chart);
  };
  page.chart(chart_of("Bandwidth", "Gb/s", bandwidth_));
  page.chart(chart_of("Message rate", "million messages a second", rate_));

  draw_latency(chart_of("Mean latency", "µs", mean_));
  if (tail_differs_) draw_latency(chart_of("99th percentile of latency", "µs", tail_));
}

}  // namespace pvrdma::sim
