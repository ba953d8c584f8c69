#include "sim/calibrate/perftest_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "model/core/input_error.h"
#include "sim/calibrate/measurements.h"

namespace pvrdma::sim {
namespace {

constexpr int kRateDecimals = 6;
constexpr const char* kNoFigure = "it has no figure above zero";

/// The share of it by which rounding may have moved it.
double rounding_of(PrintedNumber number) {
  return 0.5 * std::pow(10, -number.decimals) / number.value;
}

/// A wide figure can touch the next one, as in "2400.001200.00". Each has two decimals.
Columns::Words parted(std::span<const std::string> words) {
  Columns::Words cells;
  for (std::string word : words) {
    while (std::ranges::count(word, '.') > 1 && word.find('.') + 3 < word.size()) {
      cells.push_back(word.substr(0, word.find('.') + 3));
      word.erase(0, cells.back().size());
    }
    cells.push_back(word);
  }
  return cells;
}

/// The bandwidth and the message rate say the same thing, so each checks the other.
ResultRow::Time message_time(const ResultRow& row) {
  const auto by_bandwidth = [&row](double unit) {
    return row.bytes / (row.bandwidth.value * unit);
  };
  const double by_rate = 1000 / row.mpps.value;
  if (!(row.bandwidth.value > 0)) return {by_rate};
  if (row.mpps.value > 0) {
    // A server prints the client's figure under its own header, whose unit may be the other.
    for (const char* name : {"MiB/s", "Gb/s"}) {
      const double ns = by_bandwidth(*bandwidth_unit(name));
      const double slack = 0.01 + rounding_of(row.bandwidth) + rounding_of(row.mpps);
      if (std::abs(by_rate / ns - 1) > slack) continue;
      return {rounding_of(row.bandwidth) <= rounding_of(row.mpps) ? ns : by_rate};
    }
    if (row.mpps.decimals >= kRateDecimals) {
      return {by_rate, "its BW average and MsgRate disagree, and MsgRate is taken"};
    }
  }
  if (row.bandwidth_unit == 0) return {0, "without a whole MsgRate, BW_average has no known unit"};
  return {by_bandwidth(row.bandwidth_unit),
          row.mpps.value > 0 ? "its MsgRate seems to be cut short, and BW average is taken" : ""};
}

}  // namespace

PrintedNumber PrintedNumber::read(const std::string& text) {
  const std::optional<double> value = to_number(text);
  if (!value) throw InputError(fmt::format("'{}' is not a number", text));
  // Only a program that rewrote perftest's JSON uses an exponent.
  if (text.find('e') != std::string::npos) return {*value, kRateDecimals};
  const std::size_t point = text.find('.');
  return {*value, point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1)};
}

ResultRow::Time ResultRow::time(bool is_latency) const {
  if (typical_us > 0 && typical_us < least_us) return {0, "its t_typical is below its t_min"};
  Time time =
      is_latency ? Time{1000 * (typical_us > 0 ? typical_us : mean_us)} : message_time(*this);
  if (std::isfinite(time.ns) && time.ns > 0) return time;
  return {0, time.remark.empty() ? kNoFigure : time.remark};
}

bool ResultRow::looks_like_cycles() const {
  constexpr double kFewestCycles = 500;
  return least_us >= kFewestCycles && std::fmod(least_us, 0.5) == 0 &&
         std::fmod(typical_us, 0.5) == 0;
}

std::optional<Columns> Columns::from_header(const Words& words) {
  const auto second = std::ranges::find(words, "#iterations");
  if (second == words.end() || second == words.begin() || !second[-1].ends_with("bytes")) {
    return std::nullopt;
  }
  Columns columns;
  columns.prefix_ = second - 1 - words.begin();
  std::string name;
  for (auto word = second + 1; word != words.end(); ++word) {
    name += *word;
    if (!name.ends_with(']') && name != "tpsaverage") continue;
    columns.names_.push_back(std::exchange(name, ""));
  }
  return columns;
}

bool Columns::starts_as_row(const Words& words) const {
  return words.size() >= prefix_ + 2 && to_number(words[prefix_]) && to_number(words[prefix_ + 1]);
}

std::optional<ResultRow> Columns::read(const Words& words) const {
  const Words cells = parted(std::span(words).subspan(prefix_));
  if (cells.size() != names_.size()) return std::nullopt;
  const auto number = [&cells](std::optional<std::size_t> column) {
    return column ? PrintedNumber::read(cells[*column]) : PrintedNumber{};
  };
  ResultRow row{.bytes = number(0).value, .iterations = number(1).value};
  std::optional<std::size_t> column;
  if (is_latency()) {
    const bool has_median = find("ttypical[").has_value();
    column = find(has_median ? "ttypical[" : "tavg[");
    if (unit_of(*column) != "usec") throw InputError("latency is not in usec; run without -C");
    row.least_us = number(find("tmin[")).value;
    (has_median ? row.typical_us : row.mean_us) = number(column).value;
    row.tails_us = {number(find("99%")).value, number(find("99.9%")).value};
  } else {
    column = find("bwaverage[");
    const std::optional<double> unit = column ? bandwidth_unit(unit_of(*column)) : std::nullopt;
    if (!unit) throw InputError("the table has no 'BW average' in MB/sec, MiB/sec or Gb/sec");
    row.bandwidth = number(column);
    row.bandwidth_unit = *unit;
    row.mpps = number(find("msgrate["));
  }
  row.ends_short =
      *column + 1 == cells.size() && number(column).decimals < number(*column - 1).decimals;
  return row;
}

std::optional<std::size_t> Columns::find(std::string_view start) const {
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (names_[column].starts_with(start)) return column;
  }
  return std::nullopt;
}

std::string Columns::unit_of(std::size_t column) const {
  const std::string& name = names_[column];
  const std::size_t start = name.find('[') + 1;
  return name.substr(start, name.size() - 1 - start);
}

}  // namespace pvrdma::sim
