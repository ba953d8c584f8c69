#include "sim/study/csv_file.h"

#include <csv.h>
#include <fmt/format.h>

#include <memory>
#include <utility>

#include "model/core/quantity.h"

namespace pvrdma::sim {

std::optional<CsvFile::Row> CsvFile::find_header(
    const std::function<std::size_t(const Row&)>& known_columns, std::size_t most_lines) {
  for (; start_row() && line_ <= most_lines; ahead_.pop_front()) {
    std::optional<Parsed> best;
    std::size_t most_known = 2;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      std::optional<Parsed> row = parse(delimiter);
      const std::size_t known = row ? known_columns(row->cells) : 0;
      if (known <= most_known) continue;
      most_known = known;
      best = std::move(row);
      delimiter_ = delimiter;
    }
    if (best) return take(std::move(*best));
  }
  return std::nullopt;
}

std::optional<CsvFile::Row> CsvFile::next(bool (*is_comment)(std::string_view)) {
  for (; start_row(); ahead_.pop_front()) {
    if (is_comment(trimmed(ahead_.front()))) continue;
    if (std::optional<Parsed> row = parse(delimiter_)) return take(std::move(*row));
    throw error(
        fmt::format("a quotation mark is out of place, or is not closed within {} characters",
                    LineReader::kLongestLine));
  }
  return std::nullopt;
}

bool CsvFile::look_ahead(std::size_t lines) {
  while (ahead_.size() < lines) {
    std::optional<std::string> line = lines_.next();
    if (!line) return false;
    ahead_.push_back(std::move(*line) + '\n');
  }
  return true;
}

bool CsvFile::start_row() {
  if (!look_ahead(1)) return false;
  line_ = lines_.number() + 1 - ahead_.size();
  return true;
}

std::optional<CsvFile::Parsed> CsvFile::parse(char delimiter) {
  struct State {
    Parsed row;
    bool ended = false;
  } state;
  const auto add_cell = [](void* text, std::size_t size, void* to) {
    static_cast<State*>(to)->row.cells.emplace_back(
        trimmed({static_cast<const char*>(text), size}));
  };
  const auto end_row = [](int /*terminator*/, void* to) { static_cast<State*>(to)->ended = true; };

  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> freeing(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  for (std::size_t length = 0; !state.ended; ++state.row.lines) {
    if (length > LineReader::kLongestLine || !look_ahead(state.row.lines + 1)) return std::nullopt;
    const std::string& line = ahead_[state.row.lines];
    if (csv_parse(&parser, line.data(), line.size(), add_cell, end_row, &state) != line.size()) {
      return std::nullopt;
    }
    length += line.size();
  }
  return std::move(state.row);
}

CsvFile::Row CsvFile::take(Parsed row) {
  ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<std::ptrdiff_t>(row.lines));
  return std::move(row.cells);
}

}  // namespace pvrdma::sim
