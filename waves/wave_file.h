#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/core/time.h"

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
  void release();
  void copy_converted(Time end);

  std::string path_;
  std::string buffer_;
  std::string error_;
  std::string converted_;  ///< The converter's output, since it does not report failed writes.
  std::uint64_t size_ = 0;
  int descriptor_ = -1;
  pid_t converter_ = 0;
};

/// Whether the path stands for an open descriptor, whose file is not ours to replace.
bool names_descriptor(std::string_view path);

}  // namespace pvrdma::waves
