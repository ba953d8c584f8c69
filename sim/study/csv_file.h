#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/study/line_reader.h"

namespace pvrdma::sim {

/// Reads a table a row at a time. Commas, semicolons, tabs or bars separate its cells, and a quoted
/// cell may hold line breaks. Throws InputError.
class CsvFile {
 public:
  using Row = std::vector<std::string>;  ///< Unquoted and trimmed.

  explicit CsvFile(std::string path) : lines_(std::move(path)) {}

  /// Skips titles, up to the first row in which `known_columns` counts three or more. That row
  /// decides the delimiter. Nothing if none starts within `most_lines`.
  std::optional<Row> find_header(const std::function<std::size_t(const Row&)>& known_columns,
                                 std::size_t most_lines = std::numeric_limits<std::size_t>::max());
  /// Nothing at the end of the file. `is_comment` sees a row's first line, trimmed.
  std::optional<Row> next(bool (*is_comment)(std::string_view));

  /// Where the row last read starts, from 1.
  std::size_t line() const { return line_; }
  double fraction() { return lines_.fraction(); }
  /// "PATH:LINE: CAUSE"
  InputError error(std::string_view cause) const { return lines_.error_at(line_, cause); }

 private:
  struct Parsed {
    Row cells;
    std::size_t lines = 0;
  };

  /// Whether `ahead_` has, or could be given, this many lines.
  bool look_ahead(std::size_t lines);
  /// Whether there is another row, which then starts at the front of `ahead_`.
  bool start_row();
  /// Nothing if a quotation mark is out of place.
  std::optional<Parsed> parse(char delimiter);
  Row take(Parsed row);

  LineReader lines_;
  std::deque<std::string> ahead_;  ///< Read, and not yet part of a row.
  std::size_t line_ = 0;
  char delimiter_ = ',';
};

}  // namespace pvrdma::sim
