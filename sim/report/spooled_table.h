#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "posix/descriptor.h"
#include "sim/report/table.h"

namespace pvrdma::sim {

/// A table too long for memory, whose rows wait in an unnamed file. It is read back without the
/// columns that stayed empty. Throws std::runtime_error.
class SpooledTable {
 public:
  explicit SpooledTable(const std::filesystem::path& folder);

  /// Every part has the same header.
  void append(const Table& part);

  Table::Row header() const { return without_empty(header_); }
  std::vector<Table::Column> columns() const { return without_empty(columns_); }
  void for_each_row(const std::function<void(const Table::Row&)>& visit) const;
  /// As Table::text().
  void write_text(const TextSink& sink) const;

 private:
  template <typename Cell>
  std::vector<Cell> without_empty(const std::vector<Cell>& cells) const {
    std::vector<Cell> kept;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!columns_[i].empty) kept.push_back(cells[i]);
    }
    return kept;
  }

  std::string name_;  ///< For messages.
  posix::Descriptor file_;
  Table::Row header_;
  std::vector<Table::Column> columns_;
  std::size_t rows_ = 0;
};

}  // namespace pvrdma::sim
