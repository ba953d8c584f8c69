#include "sim/report/result_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/report/captions.h"
#include "sim/report/page.h"
#include "sim/report/result_tables.h"
#include "sim/report/stage_table.h"

namespace pvrdma::sim {
namespace {

// Beyond these a chart cannot be read; the table and the data files have everything.
constexpr std::size_t kMostBars = 64;
constexpr std::size_t kMostDistributions = 12;
constexpr std::size_t kMostEffects = 20;
constexpr std::size_t kResourcesOnPage = 10;

/// A result and its place in the page's charts.
struct Plotted {
  const Result* result;
  std::string name;
  std::string curve;
  double x = 0;
};

int stage_colour(std::string_view name) {
  return static_cast<int>(std::ranges::find(kStageNames, name) - kStageNames.begin());
}

template <typename Series>
Series& series_named(std::vector<Series>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Series::name);
  return found != all.end() ? *found : all.emplace_back(Series{.name = name});
}

void add_piece(BarChart& chart, const std::string& stage, double from, double to) {
  BarChart::Series& series = series_named(chart.series, stage);
  series.colour = stage_colour(stage);
  series.pieces.push_back({chart.bars.size() - 1, from, to});
}

void add_stack(BarChart& chart, const std::string& name, const std::vector<StageTime>& stages,
               double scale = 1) {
  if (stages.empty() || chart.bars.size() == kMostBars) return;
  chart.bars.push_back(name);
  double reached = 0;
  for (const StageTime& stage : stages) {
    const double from = std::exchange(reached, reached + scale * stage.mean_ns);
    if (reached != from) add_piece(chart, stage.name, from, reached);
  }
  std::ranges::sort(chart.series, {}, &BarChart::Series::colour);
}

bool spans_widely(const std::set<double>& values) {
  constexpr double kWidestLinearRange = 30;
  return !values.empty() && *values.rbegin() > kWidestLinearRange * *values.begin();
}

/// As shares, if the longest bar would dwarf the shortest.
BarChart stage_chart(const std::vector<Plotted>& all) {
  std::set<double> means;
  for (const Plotted& plotted : all) {
    if (plotted.result->latency_ns) means.insert(plotted.result->latency_ns->mean);
  }
  const bool shares = spans_widely(means);
  BarChart chart{.title = "Where the time went", .x_title = shares ? "% of the mean" : "mean, ns"};
  for (const Plotted& plotted : all) {
    if (!plotted.result->latency_ns) continue;
    const double mean = plotted.result->latency_ns->mean;
    add_stack(chart, fmt::format("{}: {:.3f} µs", plotted.name, mean / 1000),
              plotted.result->stages, shares ? 100 / mean : 1);
  }
  return chart;
}

LineChart::Scale scale_for(const LineChart& chart) {
  std::set<double> values;
  for (const LineChart::Series& series : chart.series) {
    for (const auto& point : series.points) values.insert(point.second);
  }
  return spans_widely(values) ? LineChart::Scale::log : LineChart::Scale::linear;
}

void add_curves(Page& page, const std::vector<Plotted>& all, const LineChart& axes) {
  const auto titled = [&axes](const char* title, const char* y_title) {
    LineChart chart = axes;
    chart.title = title;
    chart.y_title = y_title;
    return chart;
  };
  LineChart mean = titled("Mean latency", "µs");
  LineChart tail = titled("99th percentile of latency", "µs");
  LineChart bandwidth = titled("Bandwidth", "Gb/s");
  LineChart rate = titled("Message rate", "million messages a second");
  bool tail_differs = false;
  for (const Plotted& plotted : all) {
    const Result& result = *plotted.result;
    const auto add = [&plotted](LineChart& chart, double y) {
      auto& points = series_named(chart.series, plotted.curve).points;
      const std::pair point(plotted.x, y);
      points.insert(std::ranges::upper_bound(points, point), point);
    };
    if (result.latency_ns) {
      add(mean, result.latency_ns->mean / 1000);
      add(tail, result.latency_ns->p99 / 1000);
      tail_differs |= result.latency_ns->p99 > 1.01 * result.latency_ns->mean;
    }
    if (result.latency_ns && result.load && result.load->saturated) {
      LineChart::Series& marks = series_named(mean.series, "saturated");
      marks.style = LineChart::Style::markers;
      marks.points.emplace_back(plotted.x, result.latency_ns->mean / 1000);
    }
    if (result.bandwidth_gbps) add(bandwidth, *result.bandwidth_gbps);
    if (result.rate_mpps) add(rate, *result.rate_mpps);
  }
  // The first series is drawn on top.
  std::ranges::stable_partition(mean.series, [](const LineChart::Series& series) {
    return series.style == LineChart::Style::markers;
  });
  for (LineChart::Series& series : mean.series) {
    const auto twin = std::ranges::find(tail.series, series.name, &LineChart::Series::name);
    series.colour = static_cast<int>(twin - tail.series.begin());
  }
  mean.y_scale = scale_for(mean);
  tail.y_scale = scale_for(tail);
  page.chart(bandwidth);
  page.chart(rate);
  page.chart(mean);
  if (tail_differs) page.chart(tail);
}

LineChart distribution_chart(const std::vector<Plotted>& all) {
  LineChart chart{.title = "Latency distribution", .x_title = "percentile", .y_title = "µs"};
  for (const Plotted& plotted : all) {
    if (chart.series.size() == kMostDistributions) break;
    LineChart::Series series{.name = plotted.name, .style = LineChart::Style::line};
    for (const Quantile& quantile : plotted.result->distribution) {
      series.points.emplace_back(100 * quantile.fraction, quantile.ns / 1000);
    }
    if (!series.points.empty()) chart.series.push_back(series);
  }
  chart.y_scale = scale_for(chart);
  return chart;
}

BarChart waterfall_chart(const Result& result) {
  BarChart chart{.title = "One request", .x_title = "ns since it began", .legend = false};
  for (const Step& step : result.waterfall) {
    if (step.end_ns == step.start_ns || chart.bars.size() == kMostBars) continue;
    const double start = result.waterfall.front().start_ns;
    chart.bars.push_back(fmt::format("node {}: {}", step.node, step.stage));
    add_piece(chart, step.stage, step.start_ns - start, step.end_ns - start);
  }
  return chart;
}

void add_details(Page& page, const Plotted& plotted) {
  const Result& result = *plotted.result;
  BarChart stages{.title = "All requests beside the slowest 1%", .x_title = "ns"};
  add_stack(stages, "mean", result.stages);
  add_stack(stages, "slowest 1%", result.tail_stages);
  page.chart(stages);
  page.chart(waterfall_chart(result));
  page.chart(distribution_chart({plotted}));
  if (!result.stages.empty()) page.table(stage_table(result, false));
  if (!result.resources.empty()) page.table(resource_table(result, kResourcesOnPage));
  if (!result.pcie.empty()) page.table(pcie_table(result));
}

void add_results(Page& page, const std::vector<Plotted>& all, const Table& summary) {
  const auto first = [&all](std::size_t most) {
    return all.size() > most ? fmt::format(" (the first {})", most) : "";
  };
  if (all.size() > 1) {
    BarChart stages = stage_chart(all);
    stages.title += first(kMostBars);
    page.chart(stages);
    LineChart distributions = distribution_chart(all);
    distributions.title += first(kMostDistributions);
    page.chart(distributions);
  }
  page.table(summary);
  if (all.empty()) return;
  page.heading(all.front().name);
  add_details(page, all.front());
  if (all.size() > 1) page.heading("The other results" + first(kMostBars));
  for (std::size_t i = 1; i < std::min(all.size(), kMostBars); ++i) {
    page.begin_folded(all[i].name);
    add_details(page, all[i]);
    page.end_folded();
  }
}

void add_parameters(Page& page, const Outcome& outcome, std::string_view summary) {
  Table table{.header = {"parameter", "value"}};
  for (const auto& [name, value] : outcome.params) table.rows.push_back({name, value});
  page.begin_folded(summary);
  page.table(table);
  page.end_folded();
}

LineChart size_axis() {
  return {.x_title = "message size, bytes", .x_scale = LineChart::Scale::log2};
}

/// The key along the x axis: the one with the most values, which are returned too.
std::pair<std::size_t, std::vector<std::string>> longest_axis(const SweepReport& sweep) {
  std::pair<std::size_t, std::vector<std::string>> longest;
  for (std::size_t key = 0; key < sweep.keys.size(); ++key) {
    std::vector<std::string> values;
    for (const SweepReport::Point& point : sweep.points) {
      if (std::ranges::count(values, point.values[key]) == 0) values.push_back(point.values[key]);
    }
    if (values.size() > longest.second.size()) longest = {key, values};
  }
  return longest;
}

/// Each value as a number, if they are all quantities of one unit or all fractions.
std::vector<double> numbers_of(const std::vector<std::string>& values) {
  const auto each = [&values](const auto& parse) {
    std::vector<double> numbers;
    try {
      for (const std::string& value : values) numbers.push_back(static_cast<double>(parse(value)));
    } catch (const InputError&) {
      numbers.clear();
    }
    return numbers;
  };
  for (const Unit unit : {Unit::size, Unit::time, Unit::bit_rate, Unit::frequency}) {
    std::vector<double> numbers =
        each([unit](const std::string& value) { return parse_quantity(value, unit); });
    if (!numbers.empty()) return numbers;
  }
  return each(parse_fraction);
}

/// Numbers are placed to scale. Names are evenly spaced, and so is a wide range that starts at
/// zero, which neither scale can show.
LineChart sweep_axis(const std::string& key, const std::vector<std::string>& values) {
  LineChart axis{.x_title = key};
  const std::vector<double> numbers = key == "seed" ? std::vector<double>() : numbers_of(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    axis.x_ticks.push_back({numbers.empty() ? static_cast<double>(i) : numbers[i], values[i]});
  }
  std::ranges::stable_sort(axis.x_ticks, {}, &LineChart::Tick::x);
  std::set<double> positive(numbers.begin(), numbers.end());
  const bool has_zero = positive.erase(0) != 0;
  if (!spans_widely(positive)) return axis;
  axis.x_title += has_zero ? " (not to scale)" : " (logarithmic)";
  if (!has_zero) axis.x_scale = LineChart::Scale::log;
  for (std::size_t i = 0; has_zero && i < values.size(); ++i)
    axis.x_ticks[i].x = static_cast<double>(i);
  return axis;
}

std::string curve_name(const SweepReport& sweep, const SweepReport::Point& point, std::size_t x_key,
                       const Result& result) {
  std::string name = result.flow;
  for (std::size_t key = 0; key < sweep.keys.size(); ++key) {
    if (key != x_key) name += fmt::format(", {}={}", sweep.keys[key], point.values[key]);
  }
  return name;
}

}  // namespace

std::string to_html(const Report& report) {
  const Outcome& outcome = report.outcome;
  const bool sizes = is_size_series(outcome.results);
  const bool one_flow = sizes || outcome.results.size() == 1;
  Page page(one_flow ? "pvrdma-sim: " + outcome.results.front().flow : "pvrdma-sim");
  page.command(report.command);
  page.paragraph(conditions_of(report));
  if (outcome.failure) page.warning("The run failed: " + describe(*outcome.failure));
  for (const std::string& warning : outcome.warnings) page.warning(warning);

  std::vector<Plotted> all;
  all.reserve(outcome.results.size());
  for (const Result& result : outcome.results) {
    all.push_back({&result, title_of(result), result.flow, static_cast<double>(result.bytes)});
  }
  if (sizes) add_curves(page, all, size_axis());
  add_results(page, all, summary_table(report));
  add_parameters(page, outcome, "Parameters");
  return page.html();
}

std::string to_html(const SweepReport& sweep) {
  Page page(fmt::format("pvrdma-sim: sweep of {}", fmt::join(sweep.keys, ", ")));
  page.command(sweep.command);
  page.paragraph(conditions_of(sweep));
  for (const std::string& warning : sweep.warnings) page.warning(warning);

  const auto [x_key, x_values] = longest_axis(sweep);
  const LineChart axis = sweep_axis(sweep.keys[x_key], x_values);
  const bool sizes = std::ranges::any_of(sweep.points, [](const SweepReport::Point& point) {
    return is_size_series(point.report.outcome.results);
  });
  std::vector<Plotted> all;
  for (const SweepReport::Point& point : sweep.points) {
    const Outcome& outcome = point.report.outcome;
    const std::string title = title_of(sweep, point);
    if (outcome.failure) page.warning(title + " failed: " + describe(*outcome.failure));
    const double x =
        std::ranges::find(axis.x_ticks, point.values[x_key], &LineChart::Tick::label)->x;
    for (const Result& result : outcome.results) {
      const bool alone = outcome.results.size() == 1 && !(result.load && result.load->saturated);
      all.push_back({&result, alone ? title : title + ": " + title_of(result),
                     sizes ? title : curve_name(sweep, point, x_key, result),
                     sizes ? static_cast<double>(result.bytes) : x});
    }
  }
  add_curves(page, all, sizes ? size_axis() : axis);
  add_results(page, all, summary_table(sweep));
  add_parameters(page, sweep.points.front().report.outcome, "Parameters of the first point");
  return page.html();
}

std::string to_html(const Explanation& explanation) {
  const Outcome& outcome = explanation.baseline.outcome;
  const Result& result = outcome.results.at(explanation.result);
  Page page("pvrdma-sim: what moves " + title_of(result));
  page.command(explanation.command);
  page.paragraph(conditions_of(explanation.baseline) + ". " + baseline_of(explanation) + ".");
  for (const std::string& warning : outcome.warnings) page.warning(warning);

  BarChart chart{
      .title = "Effect of each change on " + explanation.metric,
      .x_title = "%",
      .series = {{.name = "lowers it", .colour = 0}, {.name = "raises it", .colour = 1}}};
  for (const Explanation::Effect& effect : explanation.effects) {
    if (effect.within_spread || chart.bars.size() == kMostEffects) continue;
    std::vector<std::string> values;
    for (const Explanation::Change& change : effect.changes) {
      const double percent = percent_change(explanation, change).value_or(0);
      chart.series[percent < 0 ? 0 : 1].pieces.push_back({chart.bars.size(), 0, percent});
      values.push_back(change.value);
    }
    chart.bars.push_back(
        fmt::format("{}: {} to {}", effect.key, effect.value, fmt::join(values, " or ")));
  }
  page.chart(chart);
  add_results(page, {{&result, title_of(result)}}, summary_table(explanation));
  add_parameters(page, outcome, "Parameters");
  return page.html();
}

}  // namespace pvrdma::sim
