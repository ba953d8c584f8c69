#include "sim/report/result_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "sim/report/captions.h"
#include "sim/report/curves.h"
#include "sim/report/fabric_pages.h"
#include "sim/report/result_tables.h"
#include "sim/report/stage_table.h"

namespace pvrdma::sim {
namespace {

// Beyond these a chart cannot be read; the table and the data files have everything.
constexpr std::size_t kMostBars = kMostResultsOnPage;
constexpr std::size_t kMostDistributions = 12;
constexpr std::size_t kMostEffects = 20;
constexpr std::size_t kResourcesOnPage = 10;

int stage_colour(std::string_view name) {
  return static_cast<int>(std::ranges::find(kStageNames, name) - kStageNames.begin());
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

/// As shares, if the longest bar would dwarf the shortest.
BarChart stage_chart(const std::vector<NamedResult>& all) {
  std::set<double> means;
  for (const NamedResult& plotted : all) {
    if (plotted.result->latency_ns) means.insert(plotted.result->latency_ns->mean);
  }
  const bool shares = spans_widely(means);
  BarChart chart{.title = "Where the time went", .x_title = shares ? "% of the mean" : "mean, ns"};
  for (const NamedResult& plotted : all) {
    if (!plotted.result->latency_ns) continue;
    const double mean = plotted.result->latency_ns->mean;
    add_stack(chart, fmt::format("{}: {:.3f} µs", plotted.name, mean / 1000),
              plotted.result->stages, shares ? 100 / mean : 1);
  }
  return chart;
}

LineChart distribution_chart(const std::vector<NamedResult>& all) {
  LineChart chart{.title = "Latency distribution", .x_title = "percentile", .y_title = "µs"};
  // A scale of nines: x is how many of them the percentile has.
  const auto nines = [](double fraction) { return -std::log10(1 - fraction); };
  double most_nines = 1;
  for (const NamedResult& plotted : all) {
    if (chart.series.size() == kMostDistributions) break;
    LineChart::Series series{.name = plotted.name, .style = LineChart::Style::line};
    for (const Quantile& quantile : plotted.result->distribution) {
      // Beyond one in the number of samples, there is only the maximum.
      const double samples = std::max(2.0, static_cast<double>(plotted.result->completed));
      const double x = nines(std::min(quantile.fraction, 1 - 1 / samples));
      series.points.emplace_back(x, quantile.ns / 1000);
      most_nines = std::max(most_nines, x);
    }
    if (!series.points.empty()) chart.series.push_back(series);
  }
  chart.x_ticks = {{0, "0"}, {nines(0.5), "50"}};
  for (int digits = 1; digits < most_nines + 1; ++digits) {
    const double percent = 100 - std::pow(10, 2 - digits);
    chart.x_ticks.push_back(
        {static_cast<double>(digits), fmt::format("{:.{}f}", percent, std::max(digits - 2, 0))});
  }
  chart.y_scale = y_scale_for(chart);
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

void add_details(Page& page, const NamedResult& plotted) {
  const Result& result = *plotted.result;
  if (result.limit) page.paragraph(describe(*result.limit));
  add_slowdown(page, result);
  BarChart stages{.title = "All requests beside the slowest 1%", .x_title = "ns"};
  add_stack(stages, "mean", result.stages);
  add_stack(stages, "slowest 1%", result.tail_stages);
  page.chart(stages);
  page.chart(waterfall_chart(result));
  page.chart(distribution_chart({plotted}));
  if (!result.stages.empty()) page.table(stage_table(result, false));
  if (!result.resources.empty()) page.table(resource_table(result, kResourcesOnPage));
  if (!result.caches.empty()) page.table(cache_table(result));
  if (!result.pcie.empty()) page.table(pcie_table(result));
}

std::string the_first(std::size_t most, const std::vector<NamedResult>& all) {
  return all.size() > most ? fmt::format(" (the first {})", most) : "";
}

/// At even steps from the highest p99 to the lowest.
std::vector<NamedResult> spread_by_p99(std::vector<NamedResult> all, std::size_t count) {
  std::ranges::stable_sort(all, std::greater(), [](const NamedResult& plotted) {
    return plotted.result->latency_ns.value_or(Latency{}).p99;
  });
  std::vector<NamedResult> chosen;
  chosen.reserve(count);
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(all[i * (all.size() - 1) / (count - 1)]);
  return chosen;
}

}  // namespace

void add_overview(Page& page, const std::vector<NamedResult>& all) {
  if (all.size() < 2) return;
  BarChart stages = stage_chart(all);
  stages.title += the_first(kMostBars, all);
  page.chart(stages);
  LineChart distributions = distribution_chart(all);
  distributions.title += the_first(kMostDistributions, all);
  page.chart(distributions);
}

void add_each_result(Page& page, const std::vector<NamedResult>& all) {
  if (all.empty()) return;
  page.heading(all.front().name);
  add_details(page, all.front());
  if (all.size() > 1) page.heading("The other results" + the_first(kMostResultsOnPage, all));
  for (std::size_t i = 1; i < std::min(all.size(), kMostResultsOnPage); ++i) {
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

std::string to_html(const Report& report) {
  const Outcome& outcome = report.outcome;
  const bool sizes = is_size_series(outcome.results);
  const bool one_flow = sizes || outcome.results.size() == 1;
  Page page(one_flow ? "pvrdma-sim: " + outcome.results.front().flow : "pvrdma-sim");
  page.listing(report.command);
  page.paragraph(conditions_of(report));
  if (outcome.failure) page.warning("The run failed: " + describe(*outcome.failure));
  for (const std::string& warning : outcome.warnings) page.warning(warning);

  if (outcome.program && !outcome.program->output.empty()) {
    page.begin_folded("What the program printed");
    page.listing(outcome.program->output);
    page.end_folded();
  }

  std::vector<NamedResult> all;
  all.reserve(outcome.results.size());
  Curves curves(1);
  for (const Result& result : outcome.results) {
    all.push_back({&result, title_of(result)});
    curves.add(result, result.flow, static_cast<double>(result.bytes));
  }
  if (sizes) curves.draw(page, size_axis());
  if (outcome.total && all.size() > kMostFlowsListed) {
    page.table(summary_table(report, kMostFlowsListed));
    page.begin_folded("Every flow");
    page.table(summary_table(report));
    page.end_folded();
    page.heading(fmt::format("{} flows, from the highest p99 to the lowest", kMostDistributions));
    add_overview(page, spread_by_p99(all, kMostDistributions));
  } else {
    add_overview(page, all);
    page.table(summary_table(report));
  }
  add_time_series(page, outcome);
  add_topology(page, outcome);
  if (!all.empty()) {
    const auto leading = all.begin() + static_cast<long>(leading_result(report));
    std::rotate(all.begin(), leading, leading + 1);
  }
  add_each_result(page, all);
  add_parameters(page, outcome, "Parameters");
  return page.html();
}

std::string to_html(const Explanation& explanation) {
  const Outcome& outcome = explanation.baseline.outcome;
  const Result& result = outcome.results.at(explanation.result);
  Page page("pvrdma-sim: what moves " + (explanation.of_total ? "the total" : title_of(result)));
  page.listing(explanation.command);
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
  page.table(summary_table(explanation));
  add_each_result(page, {{&result, title_of(result)}});
  add_parameters(page, outcome, "Parameters");
  return page.html();
}

}  // namespace pvrdma::sim
