#include "sim/report/terminal.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/report/captions.h"
#include "sim/report/result_tables.h"
#include "sim/report/stage_table.h"

namespace pvrdma::sim {
namespace {

constexpr std::size_t kMostDetailedResults = 3;
constexpr std::size_t kResourcesShown = 3;

std::uint64_t total_of(const Outcome& outcome, const std::string& counter) {
  std::uint64_t total = 0;
  for (const auto& [name, counters] : outcome.components) {
    if (const auto found = counters.find(counter); found != counters.end()) total += found->second;
  }
  return total;
}

bool is_less_busy(const Result& one, const Result& other) {
  return !other.resources.empty() &&
         (one.resources.empty() || one.resources[0].utilisation < other.resources[0].utilisation);
}

std::string details_of(const Result& result) {
  std::string text = stage_bars(result);
  if (!result.slowdown.empty()) text += "\n" + slowdown_table(result).text("  ");
  if (const auto offered = result.load.value_or(Load{}).offered_gbps;
      offered && !result.slowdown.empty())
    text += fmt::format("  The load that was offered is {:.3f} Gb/s.\n", *offered);
  if (!result.pcie.empty()) text += "\n" + pcie_table(result).text("  ");
  const auto misses = [](const CacheUse& use) { return use.miss_ratio >= 0.01; };
  if (std::ranges::any_of(result.caches, misses)) text += "\n" + cache_table(result).text("  ");
  if (result.limit) text += "\n" + printable(describe(*result.limit)) + "\n";
  return text;
}

}  // namespace

std::string stage_bars(const Result& result) {
  const Table table = stage_table(result, true);
  if (table.rows.empty()) return "";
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
  if (report.computing && results.empty()) {
    return fmt::format("{}\n{}{}", printable(conditions_of(report)),
                       report.outcome.program ? "The programs posted no send request.\n" : "",
                       report.outcome.dump);
  }
  // What a program printed should still be on the screen.
  const std::size_t most = report.computing ? kMostFlowsListed / 3 : kMostFlowsListed;
  std::string text =
      fmt::format("{}\n\n{}", printable(conditions_of(report)),
                  summary_table(report, report.outcome.total ? most : SIZE_MAX).text());
  if (!results.empty() && results.size() <= kMostDetailedResults) {
    for (const Result& result : results) text += details_of(result);
  } else if (!results.empty()) {
    text += stage_bars(results[leading_result(report)]);
    // Of a series of sizes, the largest is the one that people ask about.
    const Result& told = is_size_series(results) ? results.back() : results.front();
    if (told.limit) text += "\n" + printable(title_of(told) + ": " + describe(*told.limit)) + "\n";
  }
  const auto busiest = std::max_element(results.rbegin(), results.rend(), is_less_busy);
  if (!results.empty() && !busiest->resources.empty()) {
    text += fmt::format("\nBusiest resources{}\n{}",
                        results.size() > 1 ? " during " + printable(title_of(*busiest)) : "",
                        resource_table(*busiest, kResourcesShown).text("  "));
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
  if (result.limit) text += printable(describe(*result.limit)) + "\n";
  return text;
}

}  // namespace pvrdma::sim
