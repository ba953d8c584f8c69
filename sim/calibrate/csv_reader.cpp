#include "sim/calibrate/csv_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/study/csv_file.h"
#include "sim/study/load_keys.h"
#include "sim/study/test_flags.h"

namespace pvrdma::sim {
namespace {

constexpr std::array kNeededColumns{"test", "bytes", "metric", "value", "unit"};

CsvFile::Row column_names(CsvFile::Row headings) {
  for (std::string& heading : headings) heading = lower_case(heading);
  return headings;
}

/// None without a metric, since the other names are common in the prose around perftest's output.
std::size_t needed_columns_in(const CsvFile::Row& headings) {
  const CsvFile::Row names = column_names(headings);
  const auto is_metric = [](const std::string& name) {
    return name.find("metric") != std::string::npos;
  };
  if (std::ranges::none_of(names, is_metric)) return 0;
  return std::ranges::count_if(
      kNeededColumns, [&names](const char* name) { return std::ranges::count(names, name) != 0; });
}

class CsvRow {
 public:
  CsvRow(const CsvFile::Row& columns, CsvFile::Row cells)
      : columns_(columns), cells_(std::move(cells)) {
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }

  /// One of perftest's other columns, which says nothing that the fit can use.
  bool is_unused() const {
    return std::ranges::count(std::array{"t_min", "t_max", "t_stdev", "bw_peak"}, word("metric")) !=
           0;
  }

  /// A blank line, a remark, a rule, a Markdown fence or the header again.
  bool is_filler() const {
    const auto is_rule = [](const std::string& cell) {
      return cell.find_first_not_of("-:`") == std::string::npos;
    };
    return std::ranges::all_of(cells_, is_rule) || cells_.front().starts_with('#') ||
           word("metric") == "metric";
  }

  std::string cell(std::string_view column) const {
    const std::size_t at = std::ranges::find(columns_, column) - columns_.begin();
    return at < std::min(cells_.size(), columns_.size()) ? cells_[at] : "";
  }
  std::string word(std::string_view column) const { return lower_case(cell(column)); }

  Curve curve() const {
    if (cells_.size() > columns_.size()) {
      throw InputError("the row has more cells than the header; quote a cell with a comma in it");
    }
    Curve curve{.test = test()};
    const std::string transport = word("transport");
    if (transport.starts_with("ud")) curve.test.transport = Transport::ud;
    if (!transport.empty() && !curve.is_dma() && !transport.starts_with("ud") &&
        !transport.starts_with("rc")) {
      throw InputError(fmt::format("transport '{}' is not RC or UD, perhaps with /IB or /RoCE",
                                   cell("transport")));
    }
    if (transport.ends_with("/ib")) curve.framing = Framing::infiniband;
    if (transport.ends_with("/roce")) curve.framing = Framing::roce;
    curve.test.loopback = word("system").ends_with("-loop");
    curve.test.mtu = size("mtu");
    if (curve.can_inline()) curve.test.inline_size = size("inline");
    take_flags(curve);
    if (!cell("system").empty()) curve.conditions["system"] = cell("system");

    if (!cell("run").empty()) curve.conditions["run"] = cell("run");
    if (word("metric").starts_with("t_p99"))
      curve.percentile = kTailPercentiles.at(word("metric") == "t_p99" ? 0 : 1);
    const std::optional<std::uint64_t> bytes = size("bytes");
    if (bytes.value_or(0) == 0) throw InputError("bytes must be at least 1");
    const std::string role = word("role");
    if (!role.empty() && role != "fitted" && role != "predicted" && role != "host") {
      throw unknown_name("role", role, {"fitted", "predicted", "host"});
    }
    curve.samples = {{.bytes = *bytes,
                      .ns = curve.is_latency() ? latency_ns() : message_ns(*bytes),
                      .held_out = role == "predicted",
                      .sets_only_host_cost = role == "host"}};
    return curve;
  }

 private:
  TestSpec test() const {
    const std::string name = word("test");
    // pcie-bench's names.
    if (name == "lat_dma_rd") return {.name = "dma_lat"};
    if (name == "bw_dma_rd") return {.name = "dma_bw"};
    if (name == "bw_dma_wr") return {.name = "dma_bw", .direction = DmaDirection::write};
    if (const std::optional<std::string> found = find_test(name)) return {.name = *found};
    throw unknown_name("test", cell("test"), test_names());
  }

  /// As in a banner, one that does not apply to the test is passed over.
  void take_flags(Curve& curve) const {
    const auto take = [&](bool applies, const char* key, const char* column = nullptr) {
      if (column == nullptr) column = key;
      if (!applies || cell(column).empty()) return;
      try {
        // A data frame writes a whole number as 1.0 once its column has a gap.
        const std::string text = cell(column);
        find_test_flag(key)->apply(curve.test,
                                   text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
      } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", column, error.what()));
      }
    };
    const bool has_qps = !curve.is_dma();
    take(!curve.is_latency(), "tx_depth");
    for (const char* key : {"qps", "post_list", "cq_mod", "bidirectional"}) {
      take(has_qps && !curve.is_latency(), key);
    }
    for (const char* key : {"events", "loopback"}) take(has_qps, key);
    for (const char* column : {"outs", "outstanding_reads"}) {
      take(has_qps && !curve.can_inline(), "outs", column);
    }
    take(curve.test.name.starts_with("send"), "rx_depth");
    take(curve.test.name.starts_with("atomic"), "atomic_type");
    for (const LoadKey& each : load_keys()) take(has_qps, each.key);
  }

  std::optional<std::uint64_t> size(std::string_view column) const {
    if (cell(column).empty()) return std::nullopt;
    try {
      return parse_quantity(cell(column), Unit::size);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", column, error.what()));
    }
  }

  double value() const {
    const std::optional<double> number = to_number(cell("value"));
    if (number && *number > 0 && std::isfinite(*number)) return *number;
    throw InputError(fmt::format(
        "value '{}' is not a number above zero, with a decimal point and no other separator",
        cell("value")));
  }

  void allow_metrics(const std::vector<std::string>& metrics) const {
    if (std::ranges::count(metrics, word("metric")) != 0) return;
    throw InputError(fmt::format("metric '{}' of {} is not one of {}", cell("metric"), cell("test"),
                                 fmt::join(metrics, ", ")));
  }

  double latency_ns() const {
    allow_metrics({"t_typical", "t_median", "t_reported", "t_avg", "t_p99", "t_p99_9"});
    const std::string unit = word("unit") == "usec" ? "us" : word("unit");
    try {
      return value() * to_ns(parse_quantity("1" + unit, Unit::time));
    } catch (const InputError&) {
      value();
      throw InputError(fmt::format("unit '{}' is not one of time, such as us", cell("unit")));
    }
  }

  double message_ns(std::uint64_t bytes) const {
    allow_metrics({"bw_avg", "msg_rate"});
    if (word("metric") == "msg_rate") {
      if (word("unit") == "mpps") return 1000 / value();
      throw InputError(fmt::format("unit '{}' of msg_rate is not Mpps", cell("unit")));
    }
    if (const std::optional<double> unit = bandwidth_unit(cell("unit"))) {
      return static_cast<double>(bytes) / (value() * *unit);
    }
    throw InputError(fmt::format("unit '{}' of bw_avg is not MiB/s or Gb/s", cell("unit")));
  }

  const CsvFile::Row& columns_;
  CsvFile::Row cells_;
};

}  // namespace

bool CsvReader::read(const std::string& path, MeasuredRuns& into) {
  CsvFile file(path);
  const std::optional<CsvFile::Row> header = file.find_header(needed_columns_in);
  if (!header) return false;
  const CsvFile::Row columns = column_names(*header);
  for (const char* column : kNeededColumns) {
    if (std::ranges::count(columns, column) == 1) continue;
    throw file.error(fmt::format("the header needs one column '{}'", column));
  }

  const auto is_comment = [](std::string_view line) { return line.starts_with('#'); };
  while (std::optional<CsvFile::Row> cells = file.next(is_comment)) {
    try {
      const CsvRow row(columns, std::move(*cells));
      if (row.is_filler() || row.is_unused()) continue;
      const std::string system = row.cell("system");
      if (!system.empty()) seen_.insert(system);
      if (!wanted_.empty() && !system.empty() && std::ranges::count(wanted_, system) == 0) continue;
      Curve curve = row.curve();
      curve.origin = fmt::format("{}:{}", path, file.line());
      if (curve.percentile != 0) {
        into.tails.push_back(std::move(curve));
      } else {
        into.runs.push_back({.curve = std::move(curve), .is_mean = row.word("metric") == "t_avg"});
      }
    } catch (const InputError& error) {
      throw file.error(error.what());
    }
  }
  return true;
}

void CsvReader::check_systems() const {
  if (wanted_.empty() && seen_.size() > 1) {
    throw InputError(fmt::format("the rows are of several systems; choose with --system from {}",
                                 fmt::join(seen_, ", ")));
  }
  for (const std::string& system : wanted_) {
    if (seen_.empty()) throw InputError("--system needs a CSV file with a column 'system'");
    if (!seen_.contains(system)) throw unknown_name("system", system, {seen_.begin(), seen_.end()});
  }
}

}  // namespace pvrdma::sim
