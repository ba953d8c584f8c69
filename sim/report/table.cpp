#include "sim/report/table.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace pvrdma::sim {
namespace {

std::size_t code_points(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

bool is_formula(const std::string& cell) {
  if (cell.find_first_of("=+-@\t\r") != 0) return false;
  char* end = nullptr;
  std::strtod(cell.c_str(), &end);
  return *end != '\0';
}

std::string csv_cell(std::string cell) {
  if (is_formula(cell)) cell.insert(0, "'");
  if (cell.find_first_of(",;\"\r\n") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

std::string csv_line(Table::Row row) {
  std::ranges::transform(row, row.begin(), csv_cell);
  return fmt::format("{}\n", fmt::join(row, ","));
}

bool is_empty_or_number(const std::string& cell) {
  const std::size_t digit = cell.find_first_not_of("+-");
  return digit == std::string::npos || std::isdigit(static_cast<unsigned char>(cell[digit])) != 0;
}

}  // namespace

std::vector<Table::Column> Table::columns(std::vector<Column> above) const {
  above.resize(header.size());
  for (std::size_t i = 0; i < header.size(); ++i) {
    Column& column = above[i];
    column.width = std::max(column.width, code_points(printable(header[i])));
    for (const Row& row : rows) {
      column.width = std::max(column.width, code_points(printable(row[i])));
      column.numeric &= is_empty_or_number(row[i]);
      column.empty &= row[i].empty();
    }
  }
  return above;
}

void Table::drop_empty_columns() {
  for (std::ptrdiff_t column = std::ssize(header) - 1; column >= 0; --column) {
    if (std::ranges::any_of(rows, [column](const Row& row) { return !row[column].empty(); })) {
      continue;
    }
    header.erase(header.begin() + column);
    for (Row& row : rows) row.erase(row.begin() + column);
  }
}

std::string Table::text(std::string_view indent) const {
  const std::vector<Column> layout = columns();
  std::string all = std::string(indent) + aligned_line(header, layout);
  for (const Row& row : rows) all += std::string(indent) + aligned_line(row, layout);
  return all;
}

std::string Table::csv() const { return csv_line(header) + csv_rows(); }

std::string Table::csv_rows() const {
  std::string all;
  for (const Row& row : rows) all += csv_line(row);
  return all;
}

std::string Table::markdown() const {
  std::string all = fmt::format("| {} |\n|{}|\n", fmt::join(header, " | "),
                                fmt::join(Row(header.size(), "---"), "|"));
  for (const Row& row : rows) all += fmt::format("| {} |\n", fmt::join(row, " | "));
  return all;
}

std::string aligned_line(const Table::Row& row, const std::vector<Table::Column>& columns) {
  std::string line;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string cell = printable(row[i]);
    const std::string padding(columns[i].width - code_points(cell), ' ');
    line += (columns[i].numeric ? padding + cell : cell + padding) + "  ";
  }
  return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool control = std::iscntrl(byte) != 0 && letter != '\n';
    safe += control ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return safe;
}

}  // namespace pvrdma::sim
