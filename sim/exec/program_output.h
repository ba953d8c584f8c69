#pragma once

#include <list>
#include <optional>
#include <string>

#include "posix/descriptor.h"
#include "sim/exec/threads/file_watch.h"

namespace pvrdma::exec {

/// Passes on what the commands print, and keeps the beginning of it for the report.
class ProgramOutput {
 public:
  explicit ProgramOutput(FileWatch& watch) : watch_(watch) {}

  /// Returns the end for a command to write to. With a prefix whole lines are passed on, so that
  /// those of two commands do not mix.
  posix::Descriptor add(int to, std::string prefix);
  /// Passes on last lines that have no end.
  void finish();
  const std::string& kept() const { return kept_; }
  /// Why it could not be passed on; empty if it could.
  const std::string& error() const { return error_; }

 private:
  struct Stream {
    int to = -1;
    std::string prefix;
    std::string pending;
    std::optional<FileWatch::Entry> pipe;
  };

  void receive(Stream& stream);
  void pass_on(const Stream& stream, const std::string& text);

  FileWatch& watch_;
  std::list<Stream> streams_;
  std::string kept_;
  std::string error_;
};

}  // namespace pvrdma::exec
