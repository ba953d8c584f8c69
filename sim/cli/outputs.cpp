#include "sim/cli/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "model/core/input_error.h"
#include "sim/report/json.h"
#include "sim/report/result_pages.h"
#include "sim/report/result_tables.h"

namespace pvrdma::sim {

OutputFile* Outputs::add(const std::string& path) {
  if (path.empty()) return nullptr;
  if (OutputFile(path).is_stdout() && has_stdout())
    throw InputError("only one output can go to standard output");
  if (std::ranges::any_of(files_,
                          [&path](const OutputFile& file) { return file.replaces(path); })) {
    throw InputError(fmt::format("'{}' is named for two outputs", path));
  }
  OutputFile& file = files_.emplace_back(path);
  if (std::ranges::any_of(inputs_, [&file](const std::string& in) { return file.replaces(in); })) {
    throw InputError(fmt::format("'{}' is an input, and would be overwritten", path));
  }
  return &file;
}

void Outputs::write(OutputFile* file, const std::function<std::string()>& content) {
  if (file != nullptr) attempt([&] { file->write(content()); });
}

void Outputs::attempt(const std::function<void()>& writing) {
  try {
    writing();
  } catch (const std::exception& error) {
    complain(error.what());
    failed_ = true;
  }
}

void Outputs::print(std::string_view text) {
  if (!has_stdout()) attempt([text] { print_to_stdout(text); });
}

bool Outputs::has_stdout() const { return std::ranges::any_of(files_, &OutputFile::is_stdout); }

void ReportFiles::declare(Flags& flags) {
  flags.group("Outputs ('-' is standard output)");
  flags.text("--json", "FILE", json, "Everything that was measured");
  flags.text("--csv", "FILE", csv, "A row for each result");
  flags.text("--html", "FILE", html, "One page of charts that works offline");
}

void ReportFiles::add_to(Outputs& outputs) {
  json_file_ = outputs.add(json);
  csv_file_ = outputs.add(csv);
  html_file_ = outputs.add(html);
}

template <typename AnyReport>
void ReportFiles::write(Outputs& outputs, const AnyReport& report) const {
  outputs.write(json_file_, [&report] { return to_json(report); });
  outputs.write(csv_file_, [&report] { return data_table(report).csv(); });
  outputs.write(html_file_, [&report] { return to_html(report); });
}

template void ReportFiles::write(Outputs&, const Report&) const;
template void ReportFiles::write(Outputs&, const SweepReport&) const;
template void ReportFiles::write(Outputs&, const Explanation&) const;

void complain(std::string_view message) {
  std::fputs(fmt::format("pvrdma-sim: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace pvrdma::sim
