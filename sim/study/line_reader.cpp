#include "sim/study/line_reader.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <utility>

namespace pvrdma::sim {
namespace {

std::optional<std::string> to_utf8(std::string text, const char* encoding) {
  std::string converted(3 * text.size(), '\0');
  char* in = text.data();
  char* out = converted.data();
  std::size_t in_left = text.size();
  std::size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  converted.resize(converted.size() - out_left);
  return converted;
}

}  // namespace

LineReader::LineReader(std::string path) : path_(std::move(path)) {
  // A pipe could not be read again, as sweeps and traces need.
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path_, ignored);
  if (exists(status) && !is_regular_file(status)) {
    throw InputError(fmt::format("cannot read '{}': it is not a regular file", path_));
  }
  file_.open(path_, std::ios::binary);
  if (!file_) throw InputError(fmt::format("cannot read '{}': {}", path_, std::strerror(errno)));

  std::string start(3, '\0');
  file_.read(start.data(), std::ssize(start));
  if (start.starts_with("\xff\xfe")) encoding_ = Encoding::utf16_little;
  if (start.starts_with("\xfe\xff")) encoding_ = Encoding::utf16_big;
  file_.clear();
  file_.seekg(encoding_ != Encoding::bytes ? 2 : start == "\xef\xbb\xbf" ? 3 : 0);
}

int LineReader::next_unit() {
  const int first = file_.rdbuf()->sbumpc();
  if (encoding_ == Encoding::bytes || first < 0) return first;
  const int second = file_.rdbuf()->sbumpc();
  if (second < 0) throw error("the file ends in the middle of a UTF-16 character");
  return encoding_ == Encoding::utf16_little ? first | second << 8 : first << 8 | second;
}

std::optional<std::string> LineReader::next() {
  int unit = next_unit();
  if (after_carriage_return_ && unit == '\n') unit = next_unit();
  if (unit < 0) return std::nullopt;
  ++number_;
  std::string line;
  bool ascii = true;
  for (std::size_t length = 0; unit >= 0 && unit != '\n' && unit != '\r'; unit = next_unit()) {
    if (unit == 0) throw error("this is not a text file");
    if (++length > kLongestLine) {
      throw error(fmt::format("a line may have {} characters at most", kLongestLine));
    }
    line += static_cast<char>(unit);
    if (encoding_ != Encoding::bytes) line += static_cast<char>(unit >> 8);
    ascii &= unit < 0x80;
  }
  after_carriage_return_ = unit == '\r';

  const bool bytes = encoding_ == Encoding::bytes;
  if (bytes && ascii) return line;
  std::optional<std::string> text = to_utf8(line, bytes ? "UTF-8" : "UTF-16LE");
  if (!text && bytes) text = to_utf8(line, "CP1252");
  if (!text) throw error("the text is in an unknown encoding; save it as UTF-8");
  return text;
}

double LineReader::fraction() {
  std::error_code ignored;
  return static_cast<double>(file_.tellg()) /
         static_cast<double>(std::filesystem::file_size(path_, ignored));
}

InputError LineReader::error_at(std::size_t line, std::string_view cause) const {
  if (line == 0) return InputError{fmt::format("{}: {}", path_, cause)};
  return InputError{fmt::format("{}:{}: {}", path_, line, cause)};
}

std::vector<std::string> fields_of(const std::string& line) {
  std::istringstream stream(line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

}  // namespace pvrdma::sim
