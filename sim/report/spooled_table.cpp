#include "sim/report/spooled_table.h"

#include <fmt/format.h>

#include <fstream>
#include <stdexcept>
#include <utility>

#include "posix/temporary.h"

namespace pvrdma::sim {

SpooledTable::SpooledTable(const std::filesystem::path& folder)
    : name_(fmt::format("a temporary file for '{}'", folder.string())),
      file_(posix::unnamed_file(folder)) {}

void SpooledTable::append(const Table& part) {
  header_ = part.header;
  columns_ = part.columns(std::move(columns_));
  rows_ += part.rows.size();
  std::string text;
  for (const Table::Row& row : part.rows) {
    for (const std::string& cell : row) text += fmt::format("{}:{}", cell.size(), cell);
  }
  posix::write_all(file_.get(), text, name_);
}

void SpooledTable::for_each_row(const std::function<void(const Table::Row&)>& visit) const {
  std::ifstream file(file_.path(), std::ios::binary);
  Table::Row row(header_.size());
  for (std::size_t i = 0; i < rows_; ++i) {
    for (std::string& cell : row) {
      std::size_t size = 0;
      (file >> size).ignore();
      cell.resize(size);
      if (!file.read(cell.data(), std::ssize(cell)))
        throw std::runtime_error("cannot read " + name_);
    }
    visit(without_empty(row));
  }
}

void SpooledTable::write_text(const TextSink& sink) const {
  const std::vector<Table::Column> shown = columns();
  sink(aligned_line(header(), shown));
  for_each_row([&](const Table::Row& row) { sink(aligned_line(row, shown)); });
}

}  // namespace pvrdma::sim
