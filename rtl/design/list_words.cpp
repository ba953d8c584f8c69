#include "rtl/design/list_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>

#include "model/core/input_error.h"
#include "posix/descriptor.h"

namespace pvrdma::cosim {
namespace {

class ListSplitter {
 public:
  explicit ListSplitter(const std::filesystem::path& list)
      : name_(list), text_(posix::read_file(list)), rest_(text_) {
    if (text_.find('\0') != std::string::npos) {
      throw InputError(fmt::format("'{}' is not a file list in ASCII or UTF-8", name_));
    }
    take("\xEF\xBB\xBF");
  }

  std::vector<ListWord> words() {
    std::vector<ListWord> words;
    while (!rest_.empty()) {
      if (take("//") || take("#")) {
        skip(rest_.find_first_of("\r\n"));
      } else if (take("/*")) {
        until("*/");
      } else if (at_space() || rest_.starts_with("\\\n") || rest_.starts_with("\\\r")) {
        skip(1);
      } else {
        std::string start = place();
        words.push_back({word(), std::move(start)});
      }
    }
    return words;
  }

 private:
  std::string word() {
    std::string word;
    bool quoted = false;
    const std::string start = place();
    // Within a word "//" is part of a path, as in $ROOT//top.sv.
    while (!rest_.empty() && (quoted || !at_space())) {
      if (take("\"")) {
        quoted = !quoted;
      } else if (take("\\\"")) {
        word += '"';
      } else if (take("\\ ")) {
        word += ' ';
      } else if (take("$")) {
        word += variable();
      } else {
        word += skip(1);
      }
    }
    if (quoted) throw InputError(start + ": a quotation mark is not closed");
    return word;
  }

  std::string variable() {
    const auto in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
    const std::string name(take("{") ? until("}")
                           : take("(")
                               ? until(")")
                               : skip(std::ranges::find_if_not(rest_, in_name) - rest_.begin()));
    if (name.empty()) return "$";
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) {
      throw InputError(fmt::format("{}: the environment variable {} is not set", place(), name));
    }
    return value;
  }

  bool at_space() const { return std::isspace(static_cast<unsigned char>(rest_.front())) != 0; }

  std::string_view skip(std::size_t count) {
    const std::string_view skipped = rest_.substr(0, count);
    line_ += std::ranges::count(skipped, '\n');
    rest_.remove_prefix(skipped.size());
    return skipped;
  }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    skip(start.size());
    return true;
  }

  std::string_view until(std::string_view close) {
    const std::size_t end = rest_.find(close);
    if (end == std::string_view::npos) {
      throw InputError(fmt::format("{}: the closing '{}' is missing", place(), close));
    }
    return skip(end + close.size()).substr(0, end);
  }

  std::string place() const { return fmt::format("{}:{}", name_, line_); }

  std::string name_;
  std::string text_;
  std::string_view rest_;
  std::size_t line_ = 1;
};

}  // namespace

std::vector<ListWord> words_of_list(const std::filesystem::path& list) {
  return ListSplitter(list).words();
}

}  // namespace pvrdma::cosim
