#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/core/time.h"
#include "posix/descriptor.h"
#include "posix/subprocess.h"

namespace pvrdma::waves {

/// Where VCD text goes: to a file, to standard output, or through GTKWave's vcd2fst to an FST file.
/// A failed write never interrupts the simulation; close() reports it.
class WaveFile {
 public:
  /// Throws InputError, with no file touched, if it cannot be created.
  explicit WaveFile(std::string path);
  ~WaveFile();
  WaveFile(const WaveFile&) = delete;
  WaveFile& operator=(const WaveFile&) = delete;

  void write(std::string_view text);
  std::uint64_t size() const { return size_; }
  /// `end` is the last time in the text. Throws std::runtime_error if anything was lost.
  void close(Time end);

 private:
  void start_converter();
  void flush();
  void finish_conversion(Time end);

  std::string path_;
  std::string buffer_;
  std::string error_;
  std::uint64_t size_ = 0;
  posix::Descriptor sink_;  ///< The file, or the converter's input.
  posix::Descriptor
      converted_;  ///< The converter's output, since it does not report failed writes.
  std::optional<posix::Subprocess> converter_;
};

/// Whether the path stands for an open descriptor, whose file is not ours to replace.
bool names_descriptor(std::string_view path);

}  // namespace pvrdma::waves
