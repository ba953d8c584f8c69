#include "sim/study/trace_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <map>
#include <memory>
#include <tuple>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/study/csv_file.h"
#include "sim/study/flow_keys.h"
#include "sim/study/trace_clock.h"

namespace pvrdma::sim {
namespace {

enum Column : std::uint8_t { kTime, kSrc, kDst, kOp, kSize, kColumns };

constexpr std::array<std::array<std::string_view, 3>, kColumns> kColumnNames{{
    {"time", "timestamp", "start"},
    {"src", "source", "from"},
    {"dst", "destination", "to"},
    {"op", "operation", "verb"},
    {"size", "bytes", "length"},
}};
constexpr std::size_t kMostTitleRows = 50;
constexpr std::size_t kRowsPerReport = 4096;

/// "Time (ns)", "time [ns]" and "time_ns" all give "time" and "ns".
std::pair<std::string, std::string> split_heading(const std::string& heading) {
  const std::size_t end = std::min(heading.find_first_of(" \n_([/"), heading.size());
  std::string unit = heading.substr(end);
  std::erase_if(unit, [](char letter) {
    return std::string_view(" \n_()[]/").find(letter) != std::string_view::npos;
  });
  return {lower_case(heading.substr(0, end)), unit};
}

bool is_unit(const std::string& suffix, Unit unit) {
  try {
    parse_quantity("1" + suffix, unit);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

struct TraceLayout {
  std::vector<std::string> headings;
  std::array<std::vector<std::size_t>, kColumns> places;  // Each should have exactly one.
  std::array<std::string, kColumns> units;

  std::ptrdiff_t found() const {
    return std::ranges::count_if(places, [](const auto& place) { return !place.empty(); });
  }
};

TraceLayout layout_of(const std::vector<std::string>& headings) {
  TraceLayout layout{.headings = headings};
  for (std::size_t place = 0; place < layout.headings.size(); ++place) {
    const auto [name, unit] = split_heading(layout.headings[place]);
    for (std::size_t column = 0; column < kColumns; ++column) {
      if (std::ranges::count(kColumnNames[column], name) == 0) continue;
      const bool fits = unit.empty() || (column == kTime && is_unit(unit, Unit::time)) ||
                        (column == kSize && is_unit(unit, Unit::size));
      if (!fits) continue;
      layout.places[column].push_back(place);
      layout.units[column] = unit;
    }
  }
  return layout;
}

using FlowKey = std::tuple<std::uint32_t, std::uint32_t, Verb>;

struct TraceRow {
  Time at;
  FlowKey flow;
  std::uint64_t size;
};

class TraceRows {
 public:
  TraceRows(const std::string& path, std::uint32_t nodes) : file_(path), nodes_(nodes) {
    find_header();
  }

  std::optional<TraceRow> next() {
    // With a space, so that a spreadsheet's #VALUE! is no comment.
    const auto is_comment = [](std::string_view line) {
      return line.starts_with("# ") || line == "#";
    };
    while (const std::optional<CsvFile::Row> cells = file_.next(is_comment)) {
      if (std::ranges::all_of(*cells, &std::string::empty) || *cells == layout_.headings) continue;
      try {
        return parse_row(*cells);
      } catch (const InputError& cause) {
        throw error(cause.what());
      }
    }
    return std::nullopt;
  }

  double fraction() { return file_.fraction(); }
  InputError error(std::string_view cause) const { return file_.error(cause); }

 private:
  void find_header() {
    const std::optional<CsvFile::Row> header = file_.find_header(
        [](const CsvFile::Row& row) { return layout_of(row).found(); }, kMostTitleRows);
    if (!header) throw error("found no header row; it must name time, src, dst, op and size");
    layout_ = layout_of(*header);
    for (std::size_t column = 0; column < kColumns; ++column) {
      const std::string_view name = kColumnNames[column].front();
      if (layout_.places[column].empty()) {
        throw error(fmt::format("there is no column '{}' among: {}", name,
                                fmt::join(layout_.headings, ", ")));
      }
      if (layout_.places[column].size() > 1) {
        throw error(fmt::format("more than one column could be '{}'", name));
      }
    }
  }

  /// The cell with its column's unit, and with a decimal point for a comma that is surely one.
  std::string number_in(std::string cell, Column column) const {
    const std::size_t comma = cell.find(',');
    if (comma != std::string::npos && cell.find('.') == std::string::npos) {
      const std::size_t end =
          std::min(cell.find_first_not_of("0123456789", comma + 1), cell.size());
      if (end - comma != 4 || cell.starts_with("0,")) cell[comma] = '.';
    }
    const bool bare = !cell.empty() && std::isdigit(static_cast<unsigned char>(cell.back())) != 0;
    if (bare && column == kTime && layout_.units[kTime].empty() && cell != "0") {
      throw InputError(fmt::format(
          "'{}' has no unit; put one after it, or in the heading, as in time_ns or time_s", cell));
    }
    if (bare && column == kSize && cell.ends_with(".000")) {
      throw InputError(fmt::format("the point in '{}' could mean decimals or thousands", cell));
    }
    return bare ? cell + layout_.units[column] : cell;
  }

  TraceRow parse_row(const std::vector<std::string>& cells) {
    for (std::size_t extra = layout_.headings.size(); extra < cells.size(); ++extra) {
      if (!cells[extra].empty()) throw InputError("this row has more cells than the header");
    }
    const auto read = [&](Column column, const auto& parse) {
      const std::string_view name = kColumnNames[column].front();
      const std::size_t place = layout_.places[column].front();
      if (place >= cells.size() || cells[place].empty()) {
        throw InputError(fmt::format("this row has no {}", name));
      }
      try {
        return parse(cells[place]);
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name, error.what()));
      }
    };
    const auto node = [this](const std::string& cell) { return parse_node(cell, nodes_); };
    const auto time = [this](const std::string& cell) {
      return clock_.advance_to(is_calendar_time(cell) ? cell : number_in(cell, kTime));
    };
    const auto size = [this](const std::string& cell) {
      return parse_quantity(number_in(cell, kSize), Unit::size);
    };
    const TraceRow row{read(kTime, time),
                       {read(kSrc, node), read(kDst, node), read(kOp, parse_verb)},
                       read(kSize, size)};
    if (row.size > kMaxMessageSize) {
      throw InputError(
          fmt::format("a size may be {} at most", format_quantity(kMaxMessageSize, Unit::size)));
    }
    const Verb verb = std::get<Verb>(row.flow);
    if ((verb == Verb::fetch_add || verb == Verb::compare_swap) && row.size != 8) {
      throw InputError("the size of an atomic operation is 8");
    }
    return row;
  }

  CsvFile file_;
  std::uint32_t nodes_;
  TraceLayout layout_;
  TraceClock clock_;
};

}  // namespace

const std::vector<Flow>& TraceCache::flows_of(const std::string& path, std::uint32_t nodes) {
  if (const auto found = checked_.find({path, nodes}); found != checked_.end())
    return found->second;
  const std::string note = "checking " + std::filesystem::path(path).filename().string();
  std::vector<Flow> flows;
  std::map<FlowKey, std::size_t> indices;
  TraceRows rows(path, nodes);
  for (std::size_t count = 1; const std::optional<TraceRow> row = rows.next(); ++count) {
    if (progress_ && count % kRowsPerReport == 0) progress_(rows.fraction(), note);
    const auto [place, is_new] = indices.try_emplace(row->flow, indices.size());
    if (is_new) {
      if (indices.size() > kMaxFlows) {
        throw rows.error(
            fmt::format("there may be {} combinations of src, dst and op at most", kMaxFlows));
      }
      Flow& flow = flows.emplace_back(Flow{.sizes = {{row->size, row->size}}, .count = 0});
      std::tie(flow.src, flow.dst, flow.verb) = row->flow;
    }
    Flow& flow = flows[place->second];
    SizeRange& sizes = flow.sizes.front();
    sizes = {std::min(sizes.min, row->size), std::max(sizes.max, row->size)};
    ++*flow.count;
  }
  if (flows.empty()) throw rows.error("there is no row under the header");
  return checked_[{path, nodes}] = std::move(flows);
}

Trace read_trace(const std::string& path, const Flow& pattern, std::uint32_t nodes,
                 TraceCache* cache) {
  TraceCache own;
  Trace trace;
  std::map<FlowKey, std::uint32_t> indices;
  for (const Flow& recorded : (cache != nullptr ? *cache : own).flows_of(path, nodes)) {
    const FlowKey key(recorded.src, recorded.dst, recorded.verb);
    indices.emplace(key, trace.flows.size());
    Flow& flow = trace.flows.emplace_back(pattern);
    std::tie(flow.src, flow.dst, flow.verb) = key;
    flow.name += fmt::format(".{}.{}.{}", flow.src, flow.dst,
                             verb_names()[static_cast<std::size_t>(flow.verb)]);
    if (*recorded.count <= flow.warmup) {
      throw InputError(fmt::format("{}: a warm-up of {} leaves nothing of the {} rows of {}", path,
                                   flow.warmup, *recorded.count, flow.name));
    }
    flow.sizes = recorded.sizes;
    flow.count = *recorded.count - flow.warmup;
  }

  trace.open = [path, nodes, indices]() -> Trace::Reader {
    return [rows = std::make_shared<TraceRows>(path, nodes), indices]() -> std::optional<Arrival> {
      const std::optional<TraceRow> row = rows->next();
      if (!row) return std::nullopt;
      const auto index = indices.find(row->flow);
      if (index == indices.end()) throw rows->error("the file changed during the run");
      return Arrival{row->at, index->second, row->size};
    };
  };
  return trace;
}

}  // namespace pvrdma::sim
