#include "sim/study/csv_line.h"

#include <csv.h>

#include "model/core/input_error.h"
#include "model/core/quantity.h"

namespace pvrdma::sim {

std::vector<std::string> split_csv_line(std::string_view line, char delimiter) {
  const auto add_cell = [](void* text, std::size_t size, void* cells) {
    static_cast<std::vector<std::string>*>(cells)->emplace_back(
        trimmed({static_cast<const char*>(text), size}));
  };
  std::vector<std::string> cells;
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  const bool parsed =
      csv_parse(&parser, line.data(), line.size(), add_cell, nullptr, &cells) == line.size() &&
      csv_fini(&parser, add_cell, nullptr, &cells) == 0;
  csv_free(&parser);
  if (!parsed) throw InputError("a quotation mark is out of place, or is not closed on its line");
  return cells;
}

}  // namespace pvrdma::sim
