#include "sim/report/fabric_pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/report/result_tables.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kLinksOnPage = 12;

struct SeriesLook {
  const char* title;
  const char* unit;
  double scale;
};

/// By TimeSeries::Kind.
constexpr std::array<SeriesLook, 4> kSeriesLooks{{{"Payload delivered", "Gb/s", 1},
                                                  {"Deepest queue of any switch", "kB", 1e-3},
                                                  {"Rate allowed to the QPs of a node", "Gb/s", 1},
                                                  {"PFC pauses", "each ms", 1}}};

std::string in_powers_of_1000(std::uint64_t bytes) {
  std::size_t power = 0;
  for (; bytes >= 1000; bytes /= 1000) ++power;
  return fmt::format("{} {}B", bytes, std::array{"", "k", "M", "G", "T"}.at(power));
}

}  // namespace

void add_time_series(Page& page, const Outcome& outcome) {
  if (!outcome.series) return;
  const TimeSeries& series = *outcome.series;
  page.heading(fmt::format("Over time, in steps of {:g} µs", series.step_ns / 1000));
  for (std::size_t kind = 0; kind < kSeriesLooks.size(); ++kind) {
    const SeriesLook& look = kSeriesLooks[kind];
    LineChart chart{.title = look.title, .x_title = "ms", .y_title = look.unit};
    for (const TimeSeries::Line& line : series.lines) {
      if (line.kind != TimeSeries::kKindNames[kind] ||
          std::ranges::none_of(line.values, [](double value) { return value > 0; }))
        continue;
      LineChart::Series& drawn =
          chart.series.emplace_back(LineChart::Series{line.name, {}, LineChart::Style::trace});
      for (std::size_t i = 0; i < line.values.size(); ++i) {
        drawn.points.emplace_back((static_cast<double>(i) + 0.5) * series.step_ns / 1e6,
                                  line.values[i] * look.scale);
      }
    }
    page.chart(chart);
  }
}

void add_topology(Page& page, const Outcome& outcome) {
  if (outcome.links.size() <= 2) return;
  GraphChart chart{.title = "Each link, by the use of its busier direction"};
  for (const LinkUse& link : outcome.links) {
    if (link.from.starts_with("node.")) chart.hosts.push_back(link.from);
    chart.links.push_back({link.from, link.to, link.utilisation});
  }
  page.heading("The fabric");
  page.chart(chart);
  page.table(link_table(outcome.links, kLinksOnPage));
}

void add_slowdown(Page& page, const Result& result) {
  if (result.slowdown.empty()) return;
  LineChart chart{.title = "Slowdown against size",
                  .x_title = "sizes up to",
                  .y_title = "times the idle latency",
                  .x_scale = LineChart::Scale::log,
                  .y_scale = LineChart::Scale::log};
  for (const SizeGroup& group : result.slowdown) {
    const auto x = static_cast<double>(group.to_bytes);
    chart.x_ticks.push_back({x, in_powers_of_1000(group.to_bytes)});
    for (const auto& [name, value] :
         {std::pair("median", group.p50), std::pair("p95", group.p95), std::pair("p99", group.p99)})
      series_named(chart.series, name).points.emplace_back(x, value);
  }
  page.chart(chart);
  page.table(slowdown_table(result));
}

}  // namespace pvrdma::sim
