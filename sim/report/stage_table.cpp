#include "sim/report/stage_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pvrdma::sim {
namespace {

constexpr double kBarWidth = 36;

struct StageRow {
  std::string stage;
  std::string nodes;
  double mean_ns = 0;
  double wait_ns = 0;
  double slowest_ns = 0;
};

template <typename Part, typename Key>
Part find_part(const std::vector<Part>& parts, const Key& key, Key Part::* member) {
  const auto found = std::ranges::find(parts, key, member);
  return found == parts.end() ? Part{} : *found;
}

/// A stage that both nodes share evenly, as in a ping-pong, needs only one row.
bool is_uneven(const StageTime& stage) {
  return stage.by_node.size() > 1 &&
         std::abs(stage.by_node[0].mean_ns - stage.by_node[1].mean_ns) > 0.02 * stage.mean_ns;
}

std::vector<StageRow> stage_rows(const Result& result) {
  std::vector<StageRow> rows;
  for (const StageTime& stage : result.stages) {
    const StageTime tail = find_part(result.tail_stages, stage.name, &StageTime::name);
    std::vector<std::uint32_t> nodes;
    for (const NodeTime& part : stage.by_node) {
      nodes.push_back(part.node);
      if (!is_uneven(stage)) continue;
      rows.push_back({stage.name, std::to_string(part.node), part.mean_ns, part.wait_ns,
                      find_part(tail.by_node, part.node, &NodeTime::node).mean_ns});
    }
    if (is_uneven(stage)) continue;
    rows.push_back({stage.name, fmt::format("{}", fmt::join(nodes, "+")), stage.mean_ns,
                    stage.wait_ns, tail.mean_ns});
  }
  return rows;
}

std::string bar(const StageRow& row, double longest) {
  const auto cells = [longest](double ns) { return std::lround(kBarWidth * ns / longest); };
  const long length = cells(row.mean_ns);
  if (length == 0) return "▏";
  std::string drawn;
  for (long i = 0; i < length; ++i) drawn += i < cells(row.wait_ns) ? "░" : "█";
  return drawn;
}

}  // namespace

Table stage_table(const Result& result, bool with_bars) {
  if (result.stages.empty() || !result.latency_ns) return {};
  const std::vector<StageRow> rows = stage_rows(result);
  const double mean = result.latency_ns->mean;
  const double longest = std::ranges::max(rows, {}, &StageRow::mean_ns).mean_ns;
  // The slowest requests are worth a column only if they differ from the rest.
  const bool has_tail = !result.tail_stages.empty() && result.latency_ns->max > 1.01 * mean;
  const auto ns = [](double value, bool shown = true) {
    return shown ? fmt::format("{:.1f}", value) : "";
  };

  Table table{.header = {"stage", "node", "mean ns", "share", "queued ns", "slowest 1% ns", ""}};
  double tail = 0;
  for (const StageRow& row : rows) {
    tail += row.slowest_ns;
    table.rows.push_back({row.stage, row.nodes, ns(row.mean_ns),
                          fmt::format("{:.1f}%", 100 * row.mean_ns / mean),
                          ns(row.wait_ns, row.wait_ns >= 0.05), ns(row.slowest_ns, has_tail),
                          with_bars ? bar(row, longest) : ""});
  }
  table.rows.push_back({"total", "", ns(mean), "100.0%", "", ns(tail, has_tail), ""});
  table.drop_empty_columns();
  return table;
}

}  // namespace pvrdma::sim
