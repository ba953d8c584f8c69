#include "sim/calibrate/perftest_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "model/core/quantity.h"
#include "sim/calibrate/perftest_banner.h"
#include "sim/study/line_reader.h"

namespace pvrdma::sim {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kNoBanner =
    "a table with no banner above it, so its test, MTU and inline size are unknown; paste all "
    "that perftest printed, or put the figures in a CSV file";
constexpr const char* kInterleaved =
    "two runs are interleaved; send each program's output to a file of its own";

/// The figures of one size. What was not printed is zero.
struct Figures {
  double bytes = 0;
  double iterations = 0;
  double latency_us = 0;
  double bandwidth = 0;
  double bandwidth_unit = 0;  ///< Zero in JSON, which does not say.
  double mpps = 0;

  /// Bandwidth is printed to two decimals and the rate to six, so either can be the finer.
  double message_ns() const {
    if (mpps <= 0) return bytes / (bandwidth * bandwidth_unit);
    const double by_rate = 1000 / mpps;
    if (bandwidth * 1e2 < mpps * 1e6) return by_rate;
    for (const char* unit : {"MiB/s", "Gb/s"}) {
      const double by_bandwidth = bytes / (bandwidth * *sim::bandwidth_unit(unit));
      if (std::abs(by_bandwidth / by_rate - 1) < 0.01 + 1e-6 / mpps) return by_bandwidth;
    }
    return by_rate;
  }
};

/// Where a table has its figures.
class Columns {
 public:
  /// Nothing unless the line is a table's header.
  static std::optional<Columns> from_header(const Words& words) {
    const auto second = std::ranges::find(words, "#iterations");
    if (second == words.end() || second == words.begin() || !second[-1].ends_with("bytes")) {
      return std::nullopt;
    }
    Columns columns;
    columns.prefix_ = second - 1 - words.begin();
    std::string name;
    for (auto word = second + 1; word != words.end(); ++word) {
      name += *word;
      if (!name.ends_with(']') && name != "tpsaverage") continue;
      columns.names_.push_back(std::exchange(name, ""));
    }
    return columns;
  }

  bool is_latency() const { return find("ttypical[") || find("tavg["); }

  bool starts_as_row(const Words& words) const {
    return words.size() >= prefix_ + 2 && to_number(words[prefix_]) &&
           to_number(words[prefix_ + 1]);
  }
  bool fits(const Words& words) const { return words.size() == prefix_ + names_.size(); }

  Figures read(const Words& words) const {
    const auto number = [&](std::optional<std::size_t> column) {
      if (!column) return 0.0;
      if (const std::optional<double> value = to_number(words[prefix_ + *column])) return *value;
      throw InputError(fmt::format("'{}' is not a number", words[prefix_ + *column]));
    };
    Figures figures{.bytes = number(0), .iterations = number(1), .mpps = number(find("msgrate["))};
    if (is_latency()) {
      const auto column = find("ttypical[") ? find("ttypical[") : find("tavg[");
      if (unit_of(*column) != "usec") throw InputError("latency is not in usec; run without -C");
      figures.latency_us = number(column);
      return figures;
    }
    const std::optional<std::size_t> column = find("bwaverage[");
    const std::optional<double> unit = column ? bandwidth_unit(unit_of(*column)) : std::nullopt;
    if (!unit) throw InputError("the table has no 'BW average' in MB/sec, MiB/sec or Gb/sec");
    figures.bandwidth = number(column);
    figures.bandwidth_unit = *unit;
    return figures;
  }

 private:
  std::optional<std::size_t> find(std::string_view start) const {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (names_[column].starts_with(start)) return column;
    }
    return std::nullopt;
  }
  std::string unit_of(std::size_t column) const {
    const std::string& name = names_[column];
    const std::size_t start = name.find('[') + 1;
    return name.substr(start, name.size() - 1 - start);
  }

  std::size_t prefix_ = 0;  // Words before the first column, such as a log's time stamp.
  Words names_{"bytes", "iterations"};
};

class PerftestFile {
 public:
  PerftestFile(const std::string& path, Measurements& into)
      : path_(path), lines_(path), into_(into) {}

  void read() {
    while (const std::optional<std::string> line = lines_.next()) {
      try {
        read_line(*line);
      } catch (const InputError& error) {
        throw lines_.error(error.what());
      }
    }
    try {
      end_json_result();
    } catch (const InputError& error) {
      throw lines_.error(error.what());
    }
    end_run();
    if (!has_rows_) {
      throw InputError(fmt::format(
          "{}: there is no table from perftest in it, nor a CSV header with test, bytes, metric, "
          "value and unit",
          path_));
    }
  }

 private:
  struct Run {
    Banner banner;
    std::string origin;
    bool from_server = false;
    bool follows_empty_table = false;
    std::optional<Columns> columns;
    bool table_closed = false;
    std::vector<double> sizes;
    std::optional<Curve> curve;
  };

  void read_line(const std::string& line) {
    // JSON may have many fields on a line. That of perftest 4.5 has no quotes.
    const bool is_json = line.find_first_of("{}") != std::string::npos;
    for (std::size_t start = 0; start < line.size();) {
      const std::size_t end = is_json ? std::min(line.find(',', start), line.size()) : line.size();
      const std::string piece = line.substr(start, end - start);
      read_piece(piece.substr(0, piece.find("Conflicting CPU")));
      start = end + 1;
    }
  }

  void read_piece(const std::string& text) {
    const Words words = words_of(text);
    if (text.find("Waiting for client") != std::string::npos) {
      server_is_next_ = true;
    } else if (std::optional<Banner> banner = Banner::from_title(text)) {
      begin_run(std::move(*banner));
    } else if (std::optional<Columns> columns = Columns::from_header(words)) {
      begin_table(std::move(*columns));
    } else if (read_json_field(words) || !run_) {
      return;
    } else if (run_->columns) {
      read_table_line(text, words, *run_->columns);
    } else if (run_->sizes.empty() && json_.empty() && !run_->banner.read(text)) {
      throw InputError(kInterleaved);
    }
  }

  void begin_run(Banner banner) {
    end_json_result();
    const bool after_empty_table = run_ && run_->columns && run_->sizes.empty();
    // A heading that reads like a title must not use up the server's mark.
    const bool after_heading = run_ && run_->from_server && !run_->banner.has_settings();
    end_run();
    run_ = {.banner = std::move(banner),
            .origin = fmt::format("{}:{}", path_, lines_.number()),
            .from_server = std::exchange(server_is_next_, false) || after_heading,
            .follows_empty_table = after_empty_table};
  }

  void end_run() {
    if (run_ && run_->curve && !run_->curve->samples.empty()) into_.curves.push_back(*run_->curve);
    run_.reset();
  }

  Run& run_with_banner() {
    if (!run_ || !run_->banner.has_settings()) throw InputError(kNoBanner);
    return *run_;
  }

  void begin_table(Columns columns) {
    Run& run = run_with_banner();
    if (run.columns) throw InputError(run.table_closed ? kNoBanner : kInterleaved);
    if (columns.is_latency() != run.banner.curve().is_latency()) throw InputError(kInterleaved);
    run.columns = std::move(columns);
  }

  void read_table_line(const std::string& text, const Words& words, const Columns& columns) {
    Run& run = *run_;
    if (!columns.starts_as_row(words)) {
      run.table_closed |= !run.sizes.empty() && text.find("----------") != std::string::npos;
      return;
    }
    if (!columns.fits(words)) {
      if (run.table_closed) return;
      throw InputError(fmt::format(
          "the row does not have the columns of its header: it was cut or wrapped, or else {}",
          kInterleaved));
    }
    const Figures figures = columns.read(words);
    // Only --run_infinitely repeats a size, and then it has no other.
    const bool repeats = !run.sizes.empty() && figures.bytes == run.sizes.back();
    const bool has_repeated = run.sizes.size() > 1 && run.sizes[0] == run.sizes[1];
    if (repeats ? figures.bytes != run.sizes.front() || run.follows_empty_table
                : has_repeated || (!run.sizes.empty() && figures.bytes < run.sizes.back())) {
      throw InputError(
          fmt::format("size {} is out of order, so {}", figures.bytes,
                      run.table_closed ? std::string("this is ") + kNoBanner : kInterleaved));
    }
    add(figures);
  }

  bool read_json_field(const Words& words) {
    if (words.size() < 3 || words[words.size() - 2] != ":") return false;
    const std::optional<double> value = to_number(words.back());
    const std::string& name = words[words.size() - 3];
    if (value && name == "msgsize") end_json_result();
    if (!value || (name != "msgsize" && json_.empty())) return false;
    json_.emplace(name, *value);
    return true;
  }

  void end_json_result() {
    if (json_.empty()) return;
    std::map<std::string, double> fields = std::exchange(json_, {});
    add({.bytes = fields["msgsize"],
         .iterations = fields["iterations"],
         .latency_us = fields.contains("typical") ? fields["typical"] : fields["avg"],
         .bandwidth = fields["average"],
         .mpps = fields["msgrate"]});
  }

  void add(const Figures& figures) {
    constexpr double kLargestCount = 1e15;
    Run& run = run_with_banner();
    has_rows_ = true;
    run.sizes.push_back(figures.bytes);
    if (const std::string obstacle = run.banner.obstacle(); !obstacle.empty()) {
      if (run.sizes.size() == 1) warn(run.origin, "this run is left out: " + obstacle);
      return;
    }
    if (!run.curve) {
      run.curve = run.banner.curve();
      run.curve->origin = run.origin;
      run.curve->from_server = run.from_server;
    }
    for (const double count : {figures.bytes, figures.iterations}) {
      if (count >= 0 && count < kLargestCount && count == std::floor(count)) continue;
      throw InputError(fmt::format("{} is not a size or a number of iterations", count));
    }
    const double ns = run.curve->is_latency() ? figures.latency_us * 1000 : figures.message_ns();
    if (!std::isfinite(ns) || ns <= 0) {
      return warn(fmt::format("{}:{}", path_, lines_.number()),
                  fmt::format("size {} is left out: it has no figure above zero", figures.bytes));
    }
    const std::uint64_t qps = std::max<std::uint64_t>(run.curve->test.qps.value_or(1), 1);
    run.curve->samples.push_back(
        {.bytes = static_cast<std::uint64_t>(figures.bytes),
         .ns = ns,
         .iterations = static_cast<std::uint64_t>(figures.iterations) / qps});
  }

  void warn(const std::string& origin, const std::string& text) {
    into_.warnings.push_back(origin + ": " + text);
  }

  std::string path_;
  LineReader lines_;
  Measurements& into_;
  std::optional<Run> run_;
  std::map<std::string, double> json_;  // The result being read, by the last word of each name.
  bool server_is_next_ = false;
  bool has_rows_ = false;
};

}  // namespace

void read_perftest(const std::string& path, Measurements& into) { PerftestFile(path, into).read(); }

}  // namespace pvrdma::sim
