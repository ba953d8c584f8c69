#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::sim {

/// Cells of plain text, which each format escapes in its own way.
struct Table {
  using Row = std::vector<std::string>;

  Row header;
  std::vector<Row> rows;

  /// Whether every cell of the column that is not empty begins as a number does.
  bool is_numeric(std::size_t column) const;
  void drop_empty_columns();

  /// Aligned for a terminal, each line after `indent`.
  std::string text(std::string_view indent = "") const;
  /// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
  std::string csv() const;
  std::string markdown() const;
};

/// The text with control characters spelt out, so that it cannot steer a terminal. Keeps newlines.
std::string printable(std::string_view text);

}  // namespace pvrdma::sim
