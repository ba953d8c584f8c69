#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::sim {

/// A number, and how finely it was printed. Zero if it was not.
struct PrintedNumber {
  /// Throws InputError.
  static PrintedNumber read(const std::string& text);

  double value = 0;
  int decimals = 0;
};

/// The figures of one size, from a table or from JSON.
struct ResultRow {
  struct Time {
    double ns = 0;       ///< The latency, or the time for each message. Zero if there is none.
    std::string remark;  ///< Why there is none, or why it is in doubt.
  };
  Time time(bool is_latency) const;
  /// perftest counts whole cycles and halves a round trip, and calls the result usec all the same.
  bool looks_like_cycles() const;

  double bytes = 0;
  double iterations = 0;
  double least_us = 0;
  double typical_us = 0;
  std::array<double, 2> tails_us{};  ///< The 99th and 99.9th percentiles; zero without.
  double mean_us = 0;
  PrintedNumber bandwidth;
  double bandwidth_unit = 0;  ///< Zero in JSON, which does not say.
  PrintedNumber mpps;
  bool ends_short = false;  ///< Its figure comes last, with fewer decimals than the one before.
  std::size_t line = 0;
};

/// Where a table has its figures. Lines come as words_of() splits them.
class Columns {
 public:
  using Words = std::vector<std::string>;

  /// Nothing unless the line is a table's header.
  static std::optional<Columns> from_header(const Words& words);

  bool is_latency() const { return find("ttypical[") || find("tavg["); }
  bool starts_as_row(const Words& words) const;
  /// A rank and a time, as -H and -U print them.
  bool is_histogram_entry(const Words& words) const { return words.size() == prefix_ + 2; }
  /// Nothing if the line has other columns than the header. Throws InputError.
  std::optional<ResultRow> read(const Words& words) const;

 private:
  std::optional<std::size_t> find(std::string_view start) const;
  std::string unit_of(std::size_t column) const;

  std::size_t prefix_ = 0;  // Words before the first column, such as a log's time stamp.
  Words names_{"bytes", "iterations"};
};

}  // namespace pvrdma::sim
