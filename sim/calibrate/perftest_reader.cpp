#include "sim/calibrate/perftest_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/core/input_error.h"
#include "sim/calibrate/perftest_json.h"
#include "sim/calibrate/perftest_run.h"
#include "sim/study/line_reader.h"

namespace pvrdma::sim {
namespace {

using Words = Columns::Words;

constexpr const char* kNoBanner =
    "a table with no banner above it, so its test, MTU and inline size are unknown; paste all "
    "that perftest printed, or put the figures in a CSV file";
constexpr const char* kInterleaved =
    "two runs are interleaved; send each program's output to a file of its own";
constexpr const char* kNotInHostMemory =
    "its buffer is in a GPU or another device, and the model has only host memory";

/// A message of perftest's that shows what its banner does not.
struct Telltale {
  const char* text;
  const char* obstacle = kNotInHostMemory;
  bool follows_table = false;
};

constexpr auto kTelltales = std::to_array<Telltale>({
    {.text = "deallocating GPU buffer", .follows_table = true},
    {.text = "deallocating RX GPU buffer", .follows_table = true},
    {.text = "deallocating MLU buffer", .follows_table = true},
    {.text = "destroying current CUDA Ctx", .follows_table = true},
    {"initializing CUDA"},
    {"cuMemAlloc"},
    {"allocated GPU buffer"},
    {"bytes of GPU buffer"},
    {"supports CUDA tests with inline"},
    {"Using ROCm Device"},
    {"initializing MLU"},
    {"bytes of accelerator buffer"},
    {"NEURON_RT_VISIBLE_CORES is"},
    {"allocated mmap buffer"},
    {"_reg_dmabuf_mr("},
    {"Setting burst size to tx depth", "it ran with a rate limiter, which is not modelled"},
});

bool ends_with_words(const Words& words, const Words& last) {
  return words.size() >= last.size() &&
         std::ranges::equal(std::span(words).last(last.size()), last);
}

class PerftestFile {
 public:
  PerftestFile(std::string path, MeasuredRuns& into) : path_(std::move(path)), into_(into) {}

  void read() {
    LineReader file(path_);
    std::vector<std::string> lines;
    while (std::optional<std::string> line = file.next()) lines.push_back(std::move(*line));
    const std::vector<std::string> json =
        in_perftests_order(fmt::format("{}", fmt::join(lines, "\n")));
    try {
      for (const std::string& line : json.empty() ? lines : json) {
        // The lines of JSON are not those of the file, so its runs are numbered instead.
        if (json.empty() || line.starts_with("test:")) ++line_;
        read_line(line);
      }
      end_run();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path_, line_, error.what()));
    }
    if (!has_rows_) {
      throw InputError(fmt::format(
          "{}: there is no table from perftest in it, nor a CSV header with test, bytes, metric, "
          "value and unit{}",
          path_, has_banner_ ? "; perftest did not finish, or ran with --output" : ""));
    }
    for (const Transcript& transcript : transcripts_) interpret(transcript, path_, into_);
  }

 private:
  /// What the next table's header begins.
  enum class Next : std::uint8_t { another_run, same_table, one_direction };

  struct Run : PrintedRun {
    bool follows_empty_table = false;
    std::optional<Columns> columns;
    bool table_closed = false;
    bool skips_table = false;
    Next next = Next::another_run;
  };

  void read_line(const std::string& line) {
    read_commands(line);
    // JSON may have many fields on a line. That of perftest 4.5 has no quotes.
    const bool is_json = line.find_first_of("{}") != std::string::npos;
    for (std::size_t start = 0; start < line.size();) {
      const std::size_t end = is_json ? std::min(line.find(',', start), line.size()) : line.size();
      const std::string piece = line.substr(start, end - start);
      read_piece(piece.substr(0, piece.find("Conflicting CPU")));
      if (piece.find('}') != std::string::npos) end_json_result();
      start = end + 1;
    }
  }

  void read_commands(const std::string& line) {
    continued_ += line;
    if (line.ends_with('\\') && continued_.size() < LineReader::kLongestLine) {
      continued_.back() = ' ';
      return;
    }
    const std::string whole = std::exchange(continued_, "");
    in_loop_ |= opens_loop(words_of(whole));
    for (PastedCommand& command : PastedCommand::find_in(whole)) {
      if (!transcripts_.back().runs.empty() ||
          (run_ && run_->banner.has_settings() && is_current())) {
        transcripts_.emplace_back();
      }
      if (command.is_client()) waited_for_client_ = false;
      next_obstacle_.clear();
      transcripts_.back().commands.push_back({std::move(command), line_, in_loop_});
    }
  }

  void read_piece(const std::string& text) {
    const Words words = words_of(text);
    read_telltale(text);
    if (text.find("Waiting for client rdma_cm") != std::string::npos) {
      if (run_) run_->waited_for_client = true;
    } else if (text.find("Waiting for client") != std::string::npos) {
      waited_for_client_ = true;
    } else if (std::optional<Banner> banner = Banner::from_title(text)) {
      begin_run(std::move(*banner));
    } else if (std::optional<Columns> columns = Columns::from_header(words)) {
      begin_table(std::move(*columns));
    } else if (read_json_field(words) || !run_) {
      return;
    } else if (run_->columns) {
      read_table_line(text, words, *run_->columns);
    } else if (run_->rows.empty() && json_.empty() && !run_->banner.read(text)) {
      throw InputError(kInterleaved);
    }
  }

  void read_telltale(const std::string& text) {
    const auto* found = std::ranges::find_if(kTelltales, [&text](const Telltale& telltale) {
      return text.find(telltale.text) != std::string::npos;
    });
    if (found == kTelltales.end()) return;
    const bool has_begun = run_ && run_->banner.has_settings();
    if (has_begun &&
        (found->follows_table || (!run_->columns && run_->rows.empty() && is_current()))) {
      run_->obstacle = found->obstacle;
    } else if (!found->follows_table) {
      next_obstacle_ = found->obstacle;
    }
  }

  /// Whether no command has come since the open run's title.
  bool is_current() const { return run_transcript_ + 1 == transcripts_.size(); }

  void begin_run(Banner banner) {
    Run run;
    run.banner = std::move(banner);
    run.line = line_;
    run.waited_for_client = std::exchange(waited_for_client_, false);
    run.obstacle = std::exchange(next_obstacle_, "");
    run.follows_empty_table = run_ && run_->columns && run_->rows.empty();
    // A heading that reads like a title must not use up what was meant for the run below it.
    if (run_ && !run_->banner.has_settings()) {
      run.waited_for_client |= run_->waited_for_client;
      if (run.obstacle.empty()) run.obstacle = run_->obstacle;
    }
    end_run();
    in_loop_ = false;
    run_ = std::move(run);
    run_transcript_ = transcripts_.size() - 1;
  }

  void end_run() {
    // What has no closing brace was cut, perhaps in the middle of its last number.
    json_.erase(last_json_field_);
    end_json_result();
    if (!run_ || !run_->banner.has_settings()) return run_.reset();
    has_banner_ = true;
    std::vector<ResultRow>& rows = run_->rows;
    if (!run_->table_closed && !rows.empty() && rows.back().ends_short) {
      warn(rows.back().line, fmt::format("size {} is left out: its row is cut", rows.back().bytes));
      rows.pop_back();
    }
    transcripts_[run_transcript_].runs.push_back(std::move(*run_));
    run_.reset();
  }

  Run& run_with_banner() {
    if (!run_ || !run_->banner.has_settings()) throw InputError(kNoBanner);
    return *run_;
  }

  void begin_table(Columns columns) {
    Run& run = run_with_banner();
    const Next next = std::exchange(run.next, Next::another_run);
    if (run.columns && next == Next::another_run) {
      throw InputError(run.table_closed ? kNoBanner : kInterleaved);
    }
    if (columns.is_latency() != run.banner.is_latency()) throw InputError(kInterleaved);
    run.columns = std::move(columns);
    run.skips_table = next == Next::one_direction;
    run.table_closed = run.skips_table;
  }

  void read_table_line(const std::string& text, const Words& words, const Columns& columns) {
    Run& run = *run_;
    if (!columns.starts_as_row(words)) return read_between_rows(text, words);
    if (run.skips_table) return;
    if (columns.is_latency() && columns.is_histogram_entry(words) &&
        (run.next == Next::same_table || text.find(", ") != std::string::npos)) {
      run.next = Next::same_table;
      return;
    }
    const std::optional<ResultRow> row = columns.read(words);
    if (!row) {
      if (run.table_closed) return;
      throw InputError(fmt::format(
          "the row does not have the columns of its header: it was cut or wrapped, or else {}",
          kInterleaved));
    }
    check_order(row->bytes);
    run.next = Next::another_run;
    if (std::exchange(run.table_closed, false)) {
      warn(line_, "this row is below the end of a table, and is taken as one of it");
    }
    add(*row);
  }

  void read_between_rows(const std::string& text, const Words& words) {
    Run& run = *run_;
    run.table_closed |= !run.rows.empty() && text.find("----------") != std::string::npos;
    // -H and -U print every time that was measured, and then the header again.
    if (ends_with_words(words, {"#", "usec"})) run.next = Next::same_table;
    if (ends_with_words(words, {"#", "cycles"})) {
      run.next = Next::same_table;
      run.obstacle = kLatencyInCycles;
    }
    // --report-both follows the sum with a table for each direction.
    if (ends_with_words(words, {"local", "results", ":"}) ||
        ends_with_words(words, {"remote", "results", ":"})) {
      run.next = Next::one_direction;
    }
  }

  void check_order(double bytes) const {
    const std::vector<ResultRow>& rows = run_->rows;
    if (rows.empty()) return;
    // Only --run_infinitely repeats a size, and then it has no other.
    const bool has_repeated = rows.size() > 1 && rows[0].bytes == rows[1].bytes;
    if (bytes == rows.back().bytes ? bytes != rows.front().bytes || run_->follows_empty_table
                                   : has_repeated || bytes < rows.back().bytes) {
      throw InputError(
          fmt::format("size {} is out of order, so {}", bytes,
                      run_->table_closed ? std::string("this is ") + kNoBanner : kInterleaved));
    }
  }

  bool read_json_field(const Words& words) {
    if (words.size() < 3 || words[words.size() - 2] != ":") return false;
    const bool is_number = to_number(words.back()).has_value();
    const std::string& name = words[words.size() - 3];
    if (is_number && name == "msgsize") end_json_result();
    if (!is_number || (name != "msgsize" && json_.empty())) return false;
    json_.emplace(name, PrintedNumber::read(words.back()));
    last_json_field_ = name;
    return true;
  }

  void end_json_result() {
    if (json_.empty()) return;
    std::map<std::string, PrintedNumber> fields = std::exchange(json_, {});
    add({.bytes = fields["msgsize"].value,
         .iterations = fields["iterations"].value,
         .least_us = fields["min"].value,
         .typical_us = fields["typical"].value,
         .mean_us = fields["avg"].value,
         .bandwidth = fields["average"],
         .mpps = fields["msgrate"]});
    run_->is_json = true;
  }

  void add(ResultRow row) {
    constexpr double kLargestCount = 1e15;
    Run& run = run_with_banner();
    has_rows_ = true;
    for (const double count : {row.bytes, row.iterations}) {
      if (count >= 0 && count < kLargestCount && count == std::floor(count)) continue;
      throw InputError(fmt::format("{} is not a size or a number of iterations", count));
    }
    row.line = line_;
    run.rows.push_back(row);
  }

  void warn(std::size_t line, const std::string& text) {
    into_.warnings.push_back(fmt::format("{}:{}: {}", path_, line, text));
  }

  std::string path_;
  std::size_t line_ = 0;
  MeasuredRuns& into_;
  std::vector<Transcript> transcripts_ = std::vector<Transcript>(1);
  std::optional<Run> run_;
  std::size_t run_transcript_ = 0;
  std::map<std::string, PrintedNumber> json_;  // The result being read, by each name's last word.
  std::string last_json_field_;
  std::string continued_;  // Lines that ended in a backslash.
  bool in_loop_ = false;
  // What came before the next title.
  bool waited_for_client_ = false;
  std::string next_obstacle_;
  bool has_banner_ = false;
  bool has_rows_ = false;
};

}  // namespace

void read_perftest(const std::string& path, MeasuredRuns& into) { PerftestFile(path, into).read(); }

}  // namespace pvrdma::sim
