#pragma once

#include <csv.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::sim {

/// The cells of a line of CSV that the program wrote, unquoted.
inline std::vector<std::string> csv_cells(std::string_view line) {
  const auto add_cell = [](void* text, std::size_t size, void* cells) {
    static_cast<std::vector<std::string>*>(cells)->emplace_back(
        std::string_view(static_cast<const char*>(text), size));
  };
  std::vector<std::string> cells;
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  EXPECT_EQ(csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &cells), line.size())
      << line;
  EXPECT_EQ(csv_fini(&parser, add_cell, nullptr, &cells), 0) << line;
  csv_free(&parser);
  return cells;
}

}  // namespace pvrdma::sim
