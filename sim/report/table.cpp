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

}  // namespace

bool Table::is_numeric(std::size_t column) const {
  return std::ranges::all_of(rows, [column](const Row& row) {
    const std::string& cell = row[column];
    const std::size_t digit = cell.find_first_not_of("+-");
    return digit == std::string::npos || std::isdigit(static_cast<unsigned char>(cell[digit])) != 0;
  });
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
  std::vector<std::string> lines(rows.size() + 1, std::string(indent));
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::vector<std::string> cells{printable(header[column])};
    for (const Row& row : rows) cells.push_back(printable(row[column]));
    const std::size_t width = code_points(std::ranges::max(cells, {}, code_points));
    const bool right = is_numeric(column);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(width - code_points(cells[i]), ' ');
      lines[i] += (right ? padding + cells[i] : cells[i] + padding) + "  ";
    }
  }
  std::string all;
  for (const std::string& line : lines) {
    all += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return all;
}

std::string Table::csv() const {
  std::string all;
  const auto add = [&all](Row row) {
    std::ranges::transform(row, row.begin(), csv_cell);
    all += fmt::format("{}\n", fmt::join(row, ","));
  };
  add(header);
  std::ranges::for_each(rows, add);
  return all;
}

std::string Table::markdown() const {
  std::string all = fmt::format("| {} |\n|{}|\n", fmt::join(header, " | "),
                                fmt::join(Row(header.size(), "---"), "|"));
  for (const Row& row : rows) all += fmt::format("| {} |\n", fmt::join(row, " | "));
  return all;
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
