#include "sim/report/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/report/captions.h"
#include "sim/report/result_tables.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostDetailedResults = 3;
constexpr std::size_t kResourcesShown = 3;
constexpr double kBarWidth = 36;

std::string bar(const StageTime& stage, double longest) {
  const auto cells = [longest](double ns) { return std::lround(kBarWidth * ns / longest); };
  const long length = cells(stage.mean_ns);
  if (length == 0) return "▏";
  std::string drawn;
  for (long i = 0; i < length; ++i) drawn += i < cells(stage.wait_ns) ? "░" : "█";
  return drawn;
}

double mean_in(const std::vector<StageTime>& stages, std::string_view name) {
  const auto found = std::ranges::find(stages, name, &StageTime::name);
  return found == stages.end() ? 0 : found->mean_ns;
}

std::uint64_t total_of(const Outcome& outcome, const std::string& counter) {
  std::uint64_t total = 0;
  for (const auto& [name, counters] : outcome.components) {
    if (const auto found = counters.find(counter); found != counters.end()) total += found->second;
  }
  return total;
}

std::string details_of(const Result& result) {
  std::string text = stage_bars(result);
  if (!result.pcie.empty()) text += "\n" + pcie_table(result).text("  ");
  return text;
}

}  // namespace

std::string stage_bars(const Result& result) {
  if (result.stages.empty() || !result.latency_ns) return "";
  const double mean = result.latency_ns->mean;
  const double longest = std::ranges::max(result.stages, {}, &StageTime::mean_ns).mean_ns;
  // The slowest requests are worth a column only if they differ from the rest.
  const bool has_tail = !result.tail_stages.empty() && result.latency_ns->max > 1.01 * mean;
  const auto ns = [](double value, bool shown = true) {
    return shown ? fmt::format("{:.1f}", value) : "";
  };

  Table table{.header = {"stage", "mean ns", "share", "queued ns", "slowest 1% ns", ""}};
  double tail = 0;
  for (const std::string_view name : kStageNames) {
    const auto found = std::ranges::find(result.stages, name, &StageTime::name);
    const StageTime stage = found == result.stages.end() ? StageTime{} : *found;
    const double slowest = mean_in(result.tail_stages, name);
    if (stage.mean_ns == 0) continue;
    tail += slowest;
    table.rows.push_back(
        {std::string(name), ns(stage.mean_ns), fmt::format("{:.1f}%", 100 * stage.mean_ns / mean),
         ns(stage.wait_ns, stage.wait_ns >= 0.05), ns(slowest, has_tail), bar(stage, longest)});
  }
  table.rows.push_back({"total", ns(mean), "100.0%", "", ns(tail, has_tail), ""});
  table.drop_empty_columns();
  return fmt::format("\nWhere the time went: {}\n{}", printable(title_of(result)),
                     table.text("  "));
}

std::string slice_line(const Report& report) {
  if (report.slice == "tlm") return "";
  std::string line =
      fmt::format("\nRTL slice: {} clock cycles run", total_of(report.outcome, "slice.rtl_cycles"));
  if (report.slice == "lockstep") {
    line += fmt::format(", {} mismatches with the TLM model",
                        total_of(report.outcome, "slice.mismatches"));
  }
  return line + "\n";
}

std::string terminal_report(const Report& report) {
  const std::vector<Result>& results = report.outcome.results;
  std::string text =
      fmt::format("{}\n\n{}", printable(conditions_of(report)), summary_table(report).text());
  if (!results.empty() && results.size() <= kMostDetailedResults) {
    for (const Result& result : results) text += details_of(result);
  } else if (!results.empty()) {
    text += stage_bars(results.front());
  }
  // The flows of a scenario share their resources; of a test's sizes, the last is the heaviest.
  if (!results.empty() && !results.back().resources.empty()) {
    text += fmt::format("\nBusiest resources{}\n{}",
                        is_size_series(results) ? " during " + title_of(results.back()) : "",
                        resource_table(results.back(), kResourcesShown).text("  "));
  }
  text += slice_line(report);
  if (!report.outcome.dump.empty()) text += "\n" + report.outcome.dump;
  return text;
}

std::string terminal_report(const Explanation& explanation) {
  const Result& result = explanation.baseline.outcome.results.at(explanation.result);
  const auto idle = std::ranges::count(explanation.effects, 0.0, &Explanation::Effect::largest);
  std::string text = fmt::format(
      "{}\n\n{}\n\n{}\n{} of the {} parameters tried have no effect.\n",
      printable(conditions_of(explanation.baseline)), printable(baseline_of(explanation)),
      summary_table(explanation).text(), idle, explanation.effects.size());
  if (!result.resources.empty()) {
    const ResourceUse& busiest = result.resources.front();
    text += fmt::format("The busiest resource is {} at {}: busy {:.1f}% of the time.\n",
                        busiest.name, busiest.component, 100 * busiest.utilisation);
  }
  return text;
}

}  // namespace pvrdma::sim
