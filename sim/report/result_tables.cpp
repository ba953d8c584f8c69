#include "sim/report/result_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace pvrdma::sim {
namespace {

/// One row, as the name of each column and its cell.
using Cells = std::vector<std::pair<std::string, std::string>>;
using CellMaker = Cells (*)(const Report&, const Result&);

std::string fixed(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

template <typename Group>
std::optional<double> member(const std::optional<Group>& group, double Group::* field,
                             double scale = 1) {
  return group ? std::optional(*group.*field * scale) : std::nullopt;
}

std::optional<double> pcie_total(const Result& result, double PcieUse::* field) {
  if (result.pcie.empty()) return std::nullopt;
  return std::accumulate(result.pcie.begin(), result.pcie.end(), 0.0,
                         [field](double sum, const PcieUse& use) { return sum + use.*field; });
}

/// Of the two ends.
std::optional<double> worst_miss_ratio(const Result& result, std::string_view cache) {
  std::optional<double> worst;
  for (const CacheUse& use : result.caches) {
    if (use.name == cache) worst = std::max(worst.value_or(0), use.miss_ratio);
  }
  return worst;
}

std::string percent_of(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string notes_on(const Report& report, const Result& result) {
  std::vector<std::string> notes;
  if (result.load && result.load->saturated) notes.emplace_back("saturated");
  for (const auto& [status, count] : result.errors) {
    if (count != 0) notes.push_back(fmt::format("{} x{}", status, count));
  }
  const bool cut_short = result.iterations == 0 || result.unfinished != 0;
  if (report.outcome.failure && cut_short) notes.push_back(report.outcome.failure->kind);
  return fmt::format("{}", fmt::join(notes, ", "));
}

Cells summary_cells(const Report& report, const Result& result) {
  const auto us = [&result](double Latency::* field) {
    return fixed(member(result.latency_ns, field, 1e-3), 3);
  };
  // In a bandwidth test latency is mostly the wait in a full queue, so two figures are enough.
  const auto detail = [&](double Latency::* field) {
    return result.test.ends_with("_bw") ? "" : us(field);
  };
  const auto unless_zero = [](std::uint64_t count) {
    return count == 0 ? "" : std::to_string(count);
  };
  const auto misses = [&result](const char* cache) {
    const double ratio = worst_miss_ratio(result, cache).value_or(0);
    return ratio < 0.01 ? "" : percent_of(ratio);
  };
  const bool ran = !result.flow.empty();
  return {{"flow", result.flow},
          {"bytes", ran ? std::to_string(result.bytes) : ""},
          {"completed", std::to_string(result.completed)},
          {"failed", unless_zero(result.failed)},
          {"lost", unless_zero(result.lost)},
          {"unfinished", unless_zero(result.unfinished)},
          {"min us", detail(&Latency::min)},
          {"p50 us", detail(&Latency::p50)},
          {"mean us", us(&Latency::mean)},
          {"p99 us", us(&Latency::p99)},
          {"p99.9 us", detail(&Latency::p999)},
          {"max us", detail(&Latency::max)},
          {"Gb/s", fixed(result.bandwidth_gbps, 3)},
          {"Mpps", fixed(result.rate_mpps, 4)},
          {"algbw Gb/s", fixed(result.algbw_gbps, 3)},
          {"busbw Gb/s", fixed(result.busbw_gbps, 3)},
          {"offered Mpps", fixed(result.load.value_or(Load{}).offered_mpps, 4)},
          {"QP misses", misses("qp_context")},
          {"TLB misses", misses("translation")},
          {"limit", result.limit ? result.limit->resource : ""},
          {"notes", notes_on(report, result)}};
}

Cells data_cells(const Report& report, const Result& result) {
  const auto ns = [&result](double Latency::* field) {
    return fixed(member(result.latency_ns, field), 3);
  };
  const auto whole = [&result](std::uint64_t value) {
    return result.flow.empty() ? "" : std::to_string(value);
  };
  const std::optional<Failure>& failure = report.outcome.failure;
  const ResourceUse* busiest = result.resources.empty() ? nullptr : &result.resources.front();
  Cells cells{{"test", result.test},
              {"flow", result.flow},
              {"src", whole(result.src)},
              {"dst", whole(result.dst)},
              {"bytes", whole(result.bytes)},
              {"status", failure ? failure->kind : "ok"},
              {"iterations", whole(result.iterations)},
              {"completed", whole(result.completed)},
              {"failed", whole(result.failed)},
              {"lost", whole(result.lost)},
              {"unfinished", whole(result.unfinished)},
              {"verified_bytes", whole(result.verified_bytes)},
              {"min_ns", ns(&Latency::min)},
              {"p50_ns", ns(&Latency::p50)},
              {"mean_ns", ns(&Latency::mean)},
              {"p99_ns", ns(&Latency::p99)},
              {"p999_ns", ns(&Latency::p999)},
              {"max_ns", ns(&Latency::max)},
              {"bandwidth_gbps", fixed(result.bandwidth_gbps, 6)},
              {"rate_mpps", fixed(result.rate_mpps, 6)},
              {"offered_mpps", fixed(result.load.value_or(Load{}).offered_mpps, 6)},
              {"achieved_mpps", fixed(member(result.load, &Load::achieved_mpps), 6)},
              {"saturated", result.load ? fmt::to_string(result.load->saturated) : ""},
              {"busiest", busiest ? busiest->component + " " + busiest->name : ""},
              {"utilisation", busiest ? fixed(busiest->utilisation, 4) : ""},
              {"pcie_transactions", fixed(pcie_total(result, &PcieUse::transactions), 3)},
              {"pcie_bytes", fixed(pcie_total(result, &PcieUse::bytes), 1)}};
  for (const std::string_view name : kStageNames) {
    const auto stage = std::ranges::find(result.stages, name, &StageTime::name);
    const double mean = stage == result.stages.end() ? 0 : stage->mean_ns;
    cells.emplace_back(fmt::format("stage_{}_ns", name),
                       result.stages.empty() ? "" : fixed(mean, 3));
  }
  cells.emplace_back("preset", report.preset);
  cells.emplace_back("prediction", fmt::to_string(report.prediction));
  const Limit limit = result.limit.value_or(Limit{});
  cells.insert(cells.end(),
               {{"limit", limit.resource}, {"limit_at", limit.at}, {"limit_try", limit.remedy}});
  for (const char* cache : {"qp_context", "translation"}) {
    cells.emplace_back(std::string(cache) + "_miss_ratio",
                       fixed(worst_miss_ratio(result, cache), 6));
  }
  cells.emplace_back("total_gbps", fixed(member(report.outcome.total, &Total::bandwidth_gbps), 6));
  cells.emplace_back("total_mpps", fixed(member(report.outcome.total, &Total::rate_mpps), 6));
  cells.emplace_back("algbw_gbps", fixed(result.algbw_gbps, 6));
  cells.emplace_back("busbw_gbps", fixed(result.busbw_gbps, 6));
  if (report.computing) cells.emplace_back("computing", *report.computing);
  return cells;
}

/// A run that measured nothing still gets a row, which says why.
void add_rows(Table& table, const Report& report, CellMaker make, const Cells& varied = {}) {
  static const std::vector<Result> kNothing(1);
  for (const Result& result : report.outcome.results.empty() ? kNothing : report.outcome.results) {
    const Cells cells = make(report, result);
    table.header.clear();
    Table::Row& row = table.rows.emplace_back();
    for (const auto& [key, value] : varied) {
      const bool taken = std::ranges::count(cells, key, &Cells::value_type::first) != 0;
      table.header.push_back(taken ? "vary." + key : key);
      row.push_back(value);
    }
    for (const auto& [name, cell] : cells) {
      table.header.push_back(name);
      row.push_back(cell);
    }
  }
}

std::size_t column_of(const Table& table, std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(table.header, name) - table.header.begin());
}

/// Leaves the rows of the flows with the highest and the lowest p99, and any that failed first.
void keep_extremes(Table& table, const std::vector<Result>& results, std::size_t most) {
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&results](std::size_t i) {
    const Result& result = results[i];
    return std::pair(result.completed != result.iterations,
                     result.latency_ns.value_or(Latency{}).p99);
  });
  const std::size_t best = most / 4;
  std::vector<Table::Row> rows;
  rows.reserve(most + 1);
  for (std::size_t i = 0; i < most - best; ++i) rows.push_back(table.rows[order[i]]);
  rows.emplace_back(table.header.size())[column_of(table, "flow")] =
      fmt::format("({} more)", results.size() - most);
  for (std::size_t i = order.size() - best; i < order.size(); ++i)
    rows.push_back(table.rows[order[i]]);
  table.rows = std::move(rows);
}

/// `row` has the cells before a result's own.
void add_total(Table& table, const Outcome& outcome, Table::Row row = {}) {
  if (!outcome.total || outcome.results.size() < 2) return;
  std::uint64_t completed = 0;
  for (const Result& result : outcome.results) completed += result.completed;
  row.resize(table.header.size());
  row[column_of(table, "flow")] = "total";
  row[column_of(table, "completed")] = std::to_string(completed);
  row[column_of(table, "Gb/s")] = fixed(outcome.total->bandwidth_gbps, 3);
  row[column_of(table, "Mpps")] = fixed(outcome.total->rate_mpps, 4);
  table.rows.push_back(std::move(row));
}

Table point_table(const SweepReport& sweep, const SweepReport::Point& point, CellMaker make) {
  Cells varied;
  for (std::size_t i = 0; i < sweep.keys.size(); ++i) {
    varied.emplace_back(sweep.keys[i], point.values[i]);
  }
  Table table;
  add_rows(table, point.report, make, varied);
  return table;
}

}  // namespace

Table summary_table(const Report& report, std::size_t most) {
  Table table;
  add_rows(table, report, summary_cells);
  if (table.rows.size() > most) keep_extremes(table, report.outcome.results, most);
  add_total(table, report.outcome);
  table.drop_empty_columns();
  return table;
}

Table summary_rows(const SweepReport& sweep, const SweepReport::Point& point) {
  Table table = point_table(sweep, point, summary_cells);
  if (table.rows.size() > kMostFlowsListed && point.report.outcome.total)
    keep_extremes(table, point.report.outcome.results, kMostFlowsListed / 5);
  add_total(table, point.report.outcome, point.values);
  return table;
}

Table summary_table(const Explanation& explanation) {
  Table table{.header = {"parameter", "now", "set to", "effect", "set to", "effect", "notes"}};
  for (const Explanation::Effect& effect : explanation.effects) {
    const bool any_failed = std::ranges::any_of(
        effect.changes, [](const Explanation::Change& change) { return !change.figure; });
    if (effect.largest == 0 && !any_failed) continue;
    // Two changes to a row.
    for (std::size_t first = 0; first < effect.changes.size(); first += 2) {
      Table::Row row{effect.key, effect.value};
      for (std::size_t i = first; i < std::min(first + 2, effect.changes.size()); ++i) {
        const std::optional<double> percent = percent_change(explanation, effect.changes[i]);
        row.push_back(effect.changes[i].value);
        row.push_back(percent ? fmt::format("{:+.2f}%", *percent) : "failed");
      }
      row.resize(table.header.size());
      if (effect.within_spread && !any_failed) row.back() = "within the spread";
      table.rows.push_back(row);
    }
  }
  table.drop_empty_columns();
  return table;
}

Table data_table(const Report& report) {
  Table table;
  add_rows(table, report, data_cells);
  return table;
}

Table data_table(const SweepReport& sweep, const SweepReport::Point& point) {
  return point_table(sweep, point, data_cells);
}

Table data_table(const Explanation& explanation) {
  Table table{.header = {"key", "value", "changed_to", "metric", "unit", "baseline", "figure",
                         "change_percent", "within_spread"}};
  for (const Explanation::Effect& effect : explanation.effects) {
    for (const Explanation::Change& change : effect.changes) {
      table.rows.push_back({effect.key, effect.value, change.value, explanation.metric,
                            explanation.unit, fixed(explanation.figure, 6), fixed(change.figure, 6),
                            fixed(percent_change(explanation, change), 4),
                            fmt::to_string(effect.within_spread)});
    }
  }
  return table;
}

Table resource_table(const Result& result, std::size_t most) {
  Table table{.header = {"resource", "at", "busy", "mean wait ns"}};
  for (const ResourceUse& use : result.resources) {
    if (table.rows.size() == most) break;
    table.rows.push_back(
        {use.name, use.component, percent_of(use.utilisation), fixed(use.mean_wait_ns, 1)});
  }
  return table;
}

Table slowdown_table(const Result& result) {
  Table table{.header = {"bytes up to", "count", "p50 us", "p99 us", "slowdown: mean", "p50", "p95",
                         "p99"}};
  for (const SizeGroup& group : result.slowdown) {
    table.rows.push_back({std::to_string(group.to_bytes), std::to_string(group.count),
                          fixed(group.p50_ns / 1000, 3), fixed(group.p99_ns / 1000, 3),
                          fixed(group.mean, 2), fixed(group.p50, 2), fixed(group.p95, 2),
                          fixed(group.p99, 2)});
  }
  return table;
}

Table link_table(std::vector<LinkUse> links, std::size_t most) {
  std::ranges::stable_sort(links, std::greater(), &LinkUse::utilisation);
  links.resize(std::min(most, links.size()));
  Table table{.header = {"from", "to", "busy", "mean queue kB", "peak queue kB", "pauses"}};
  for (const LinkUse& link : links) {
    table.rows.push_back(
        {link.from, link.to, percent_of(link.utilisation), fixed(link.mean_queue_bytes / 1000, 1),
         fixed(static_cast<double>(link.peak_queue_bytes) / 1000, 1), std::to_string(link.pauses)});
  }
  return table;
}

Table cache_table(const Result& result) {
  Table table{.header = {"cache", "at", "lookups", "misses"}};
  for (const CacheUse& use : result.caches) {
    table.rows.push_back(
        {use.name, use.component, std::to_string(use.lookups), percent_of(use.miss_ratio)});
  }
  return table;
}

Table pcie_table(const Result& result) {
  Table table{.header = {"PCIe per operation", "transactions", "bytes", "TLPs"}};
  std::optional<double> tlps;
  for (const PcieUse& use : result.pcie) {
    if (use.tlps) tlps = tlps.value_or(0) + *use.tlps;
    if (use.transactions < 0.005) continue;
    table.rows.push_back(
        {use.name, fixed(use.transactions, 2), fixed(use.bytes, 1), fixed(use.tlps, 2)});
  }
  table.rows.push_back({"total", fixed(pcie_total(result, &PcieUse::transactions), 2),
                        fixed(pcie_total(result, &PcieUse::bytes), 1), fixed(tlps, 2)});
  return table;
}

std::size_t leading_result(const Report& report) {
  const std::vector<Result>& results = report.outcome.results;
  if (!report.computing) return 0;
  const auto time_of = [](const Result& result) {
    return static_cast<double>(result.completed) * result.latency_ns.value_or(Latency{}).mean;
  };
  return static_cast<std::size_t>(std::ranges::max_element(results, {}, time_of) - results.begin());
}

bool is_size_series(const std::vector<Result>& results) {
  return results.size() > 1 && results.front().flow == results.back().flow;
}

std::optional<double> percent_change(const Explanation& explanation,
                                     const Explanation::Change& change) {
  if (!change.figure) return std::nullopt;
  return 100 * (*change.figure - explanation.figure) / explanation.figure;
}

}  // namespace pvrdma::sim
