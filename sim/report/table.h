#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::sim {

/// Takes a long text piece by piece.
using TextSink = std::function<void(std::string_view)>;

/// Cells of plain text, which each format escapes in its own way.
struct Table {
  using Row = std::vector<std::string>;
  struct Column {
    std::size_t width = 0;
    bool numeric = true;  ///< Every cell that is not empty begins as a number does.
    bool empty = true;
  };

  Row header;
  std::vector<Row> rows;

  /// `above` describes earlier rows, if this is a part of a longer table.
  std::vector<Column> columns(std::vector<Column> above = {}) const;
  void drop_empty_columns();

  /// Aligned for a terminal, each line after `indent`.
  std::string text(std::string_view indent = "") const;
  /// A cell that a spreadsheet would run as a formula gets an apostrophe before it.
  std::string csv() const;
  /// The same without the header.
  std::string csv_rows() const;
  std::string markdown() const;
};

/// One line of Table::text().
std::string aligned_line(const Table::Row& row, const std::vector<Table::Column>& columns);

/// The text with control characters spelt out, so that it cannot steer a terminal. Keeps newlines.
std::string printable(std::string_view text);

}  // namespace pvrdma::sim
