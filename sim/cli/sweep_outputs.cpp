#include "sim/cli/sweep_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "sim/report/captions.h"
#include "sim/report/json.h"
#include "sim/report/result_tables.h"

namespace pvrdma::sim {
namespace {

/// Runs a step that replaces no file, and says so if it fails.
void before_replacing(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "{}. None of the sweep's outputs was replaced; the same command writes them from the "
        "finished points",
        error.what()));
  }
}

}  // namespace

SweepOutputs::SweepOutputs(const SweepReport& sweep, const std::filesystem::path& folder,
                           std::vector<const ReportFiles*> files)
    : sweep_(sweep),
      files_(std::move(files)),
      page_(sweep),
      summary_(folder),
      complaints_(folder) {}

TextSink SweepOutputs::sink(OutputFile* ReportFiles::* format) const {
  return [this, format](std::string_view text) {
    for (const ReportFiles* files : files_) {
      if (files->*format != nullptr) (files->*format)->append(text);
    }
  };
}

void SweepOutputs::add(const SweepReport::Point& point) {
  before_replacing([&] {
    const Table data = data_table(sweep_, point);
    sink (&ReportFiles::csv_file)(points_ == 0 ? data.csv() : data.csv_rows());
    write_json(sweep_, points_++, point, sink(&ReportFiles::json_file));
    summary_.append(summary_rows(sweep_, point));
    note_complaints(point);
  });
  page_.add(point);
}

void SweepOutputs::note_complaints(const SweepReport::Point& point) {
  const Outcome& outcome = point.report.outcome;
  const std::string title = title_of(sweep_, point);
  Table lines{.header = {"complaint"}};
  for (const std::string& warning : outcome.warnings) {
    lines.rows.push_back({fmt::format("{}: warning: {}", title, warning)});
  }
  if (outcome.failure) lines.rows.push_back({title + ": " + describe(*outcome.failure)});
  any_point_failed_ |= outcome.failure.has_value();
  complaints_.append(lines);
}

void SweepOutputs::commit(Outputs& outputs) {
  std::vector<OutputFile*> all;
  for (const ReportFiles* files : files_) {
    all.insert(all.end(), {files->json_file, files->csv_file, files->html_file});
  }
  std::erase(all, nullptr);
  before_replacing([&] {
    page_.write(summary_, sink(&ReportFiles::html_file));
    for (OutputFile* file : all) file->stage();
  });
  // A stream may block for long, so it waits until the files have their names.
  std::ranges::stable_partition(all, std::not_fn(&OutputFile::is_stream));
  for (OutputFile* file : all) outputs.attempt([file] { file->commit(); });
}

void SweepOutputs::print(Outputs& outputs, const std::string& last_line) const {
  outputs.attempt([&] {
    if (outputs.has_stdout()) return;
    print_to_stdout(printable(conditions_of(sweep_)) + "\n\n");
    summary_.write_text(print_to_stdout);
    print_to_stdout("\n" + last_line + "\n");
  });
  for (const std::string& warning : sweep_.warnings) complain("warning: " + warning);
  complaints_.for_each_row([](const Table::Row& row) { complain(row.front()); });
}

}  // namespace pvrdma::sim
