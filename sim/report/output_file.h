#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pvrdma::sim {

/// A file that appears whole or not at all. It is written under another name and then renamed, or
/// copied if the target is a device, a pipe or "-", which is standard output.
class OutputFile {
 public:
  /// Touches nothing. Throws InputError if the path cannot be written.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes what was not committed.
  ~OutputFile();

  const std::string& path() const { return path_; }
  bool is_stdout() const { return path_ == "-" || path_ == "/dev/stdout"; }
  /// Whether the target is a device, a pipe or standard output.
  bool is_stream() const { return stream_; }
  /// Whether committing would overwrite that file.
  bool replaces(const std::filesystem::path& other) const;

  /// Where to write before commit(). It has the target's extension.
  const std::string& temp_path();
  /// These throw std::runtime_error, naming the target.
  void commit();
  void write(std::string_view content);

 private:
  void copy_to_stream() const;
  [[noreturn]] void fail() const;

  std::string path_;
  std::filesystem::path target_;  // With links resolved, so that a link stays one.
  bool stream_ = false;
  std::string temp_;
};

/// Throws std::runtime_error if the text cannot be written.
void print_to_stdout(std::string_view text);

}  // namespace pvrdma::sim
