#include "sim/cli/outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "model/core/input_error.h"
#include "sim/report/json.h"
#include "sim/report/result_pages.h"
#include "sim/report/result_tables.h"
#include "waves/views.h"

namespace pvrdma::sim {

OutputFile* Outputs::add(const std::string& path) {
  if (path.empty()) return nullptr;
  const OutputFile file(path);
  if (file.is_stdout() && has_stdout()) {
    throw InputError("only one output can go to standard output");
  }
  claim(path, file.is_stream());
  return &files_.emplace_back(path);
}

void Outputs::add_waves(const std::string& path) {
  if (!path.empty() && !add(path)->is_stream()) claim(waves::view_path(path), false);
}

void Outputs::claim(const std::string& path, bool is_stream) {
  for (const auto& [other, other_is_stream] : claimed_) {
    // Streams are appended to, so two of them can share a file.
    if ((is_stream && other_is_stream) || !same_file(path, other)) continue;
    throw InputError(fmt::format("'{}' is named for two outputs{}", path,
                                 path == other ? "" : ": it is also '" + other + "'"));
  }
  for (const std::string& input : inputs_) {
    if (!same_file(path, input)) continue;
    throw InputError(fmt::format("'{}' is an input{}, and would be overwritten", path,
                                 path == input ? "" : ", '" + input + "'"));
  }
  claimed_.emplace_back(path, is_stream);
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
  json_file = outputs.add(json);
  csv_file = outputs.add(csv);
  html_file = outputs.add(html);
}

template <typename AnyReport>
void ReportFiles::write(Outputs& outputs, const AnyReport& report) const {
  outputs.write(json_file, [&report] { return to_json(report); });
  outputs.write(csv_file, [&report] { return data_table(report).csv(); });
  outputs.write(html_file, [&report] { return to_html(report); });
}

template void ReportFiles::write(Outputs&, const Report&) const;
template void ReportFiles::write(Outputs&, const Explanation&) const;

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) {
    throw InputError(
        fmt::format("cannot make the folder '{}': {}", folder.string(), error.message()));
  }
}

void complain(std::string_view message) {
  std::fputs(fmt::format("pvrdma-sim: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace pvrdma::sim
