#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/cli/flags.h"
#include "sim/report/output_file.h"

namespace pvrdma::sim {

/// The files that one command writes.
class Outputs {
 public:
  /// `inputs` are the files that the command reads, which no output may replace.
  explicit Outputs(std::vector<std::string> inputs = {}) : inputs_(std::move(inputs)) {}

  /// Null for an empty path. Throws InputError if it cannot be written or is already taken.
  OutputFile* add(const std::string& path);
  /// The same checks for a wave file and its view, which the wave writer writes itself.
  void add_waves(const std::string& path);

  /// A failure is reported, and the other outputs go on. `file` may be null.
  void write(OutputFile* file, const std::function<std::string()>& content);
  void attempt(const std::function<void()>& writing);
  /// Text for the user, which is left out if an output has taken standard output.
  void print(std::string_view text);
  bool has_stdout() const;
  void note_failure() { failed_ = true; }
  bool failed() const { return failed_; }

 private:
  void claim(const std::string& path, bool is_stream);

  std::vector<std::string> inputs_;
  std::list<OutputFile> files_;
  std::vector<std::pair<std::string, bool>> claimed_;  ///< Each path, and whether it is a stream.
  bool failed_ = false;
};

/// --json, --csv and --html.
struct ReportFiles {
  void declare(Flags& flags);
  void add_to(Outputs& outputs);
  /// Defined for Report and Explanation.
  template <typename AnyReport>
  void write(Outputs& outputs, const AnyReport& report) const;

  std::string json;
  std::string csv;
  std::string html;
  /// Set by add_to(), for those that were asked for.
  OutputFile* json_file = nullptr;
  OutputFile* csv_file = nullptr;
  OutputFile* html_file = nullptr;
};

/// With its parents, unless it is there. Throws InputError.
void make_folder(const std::filesystem::path& folder);

/// One line on standard error, after the program's name.
void complain(std::string_view message);

}  // namespace pvrdma::sim
