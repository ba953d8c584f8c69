#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "posix/descriptor.h"

namespace pvrdma::sim {

/// A file that appears whole or not at all. It has no name until commit() gives it the target's, or
/// copies it if the target is a device, a pipe or "-", which is standard output.
class OutputFile {
 public:
  /// Touches nothing. Throws InputError if the path cannot be written.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  bool is_stdout() const { return path_ == "-" || path_ == "/dev/stdout"; }
  /// Whether the target is a device, a pipe or standard output.
  bool is_stream() const { return stream_; }

  // The rest throw std::runtime_error, naming the target.

  /// Where this process, or a later fork of it, can write before commit().
  std::string temp_path();
  void append(std::string_view text);
  /// Does all of commit() that could fail, so that several files can be replaced together.
  void stage();
  void commit();
  /// append(), then commit().
  void write(std::string_view content);

 private:
  /// Why the target cannot be written; empty if it can.
  std::string obstacle() const;
  const posix::Descriptor& content();
  void copy_to_stream();
  [[noreturn]] void fail(std::string_view cause) const;

  std::string path_;
  std::filesystem::path target_;  // With links resolved, so that a link stays one.
  bool stream_ = false;
  posix::Descriptor content_;
  std::filesystem::path staged_;  // A hidden name beside the target, from stage() to commit().
};

/// Whether two paths lead to one regular file, present or future, by whatever links. "-" is where
/// standard output goes.
bool same_file(const std::string& first, const std::string& second);

/// Throws std::runtime_error if the text cannot be written.
void print_to_stdout(std::string_view text);

}  // namespace pvrdma::sim
