#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/input_error.h"

namespace pvrdma::sim {

/// Reads a text file a line at a time, as UTF-8, however it was saved: with a byte-order mark, as
/// UTF-16 or Latin-1, with any line ending. Throws InputError.
class LineReader {
 public:
  static constexpr std::size_t kLongestLine = 16384;

  explicit LineReader(std::string path);

  /// Without its ending. Nothing at the end of the file.
  std::optional<std::string> next();
  /// Of the line last read, from 1.
  std::size_t number() const { return number_; }
  /// How much of the file has been read, from 0 to 1.
  double fraction();
  /// "PATH:LINE: CAUSE"
  InputError error(std::string_view cause) const { return error_at(number_, cause); }
  InputError error_at(std::size_t line, std::string_view cause) const;

 private:
  enum class Encoding : std::uint8_t { bytes, utf16_little, utf16_big };

  /// The next byte or UTF-16 unit, or a negative number at the end.
  int next_unit();

  std::string path_;
  std::ifstream file_;
  Encoding encoding_ = Encoding::bytes;
  std::size_t number_ = 0;
  bool after_carriage_return_ = false;
};

/// The parts between white space.
std::vector<std::string> fields_of(const std::string& line);

}  // namespace pvrdma::sim
