#include "rtl/design/outline.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace pvrdma::cosim {
namespace {

bool in_identifier(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
}

/// The length of the comment, string, word or sign with which the text starts.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("//")) return text.find('\n');
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("::")) return 2;
  std::size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (text[0] == '`' || in_identifier(text[0])) {
    while (end < text.size() && in_identifier(text[end])) ++end;
  }
  return end;
}

}  // namespace

Outline outline_of(std::string_view text) {
  constexpr auto kDeclaring = std::to_array<std::string_view>(
      {"module", "macromodule", "interface", "package", "program", "primitive", "checker"});
  Outline outline;
  std::string_view last;
  bool declaring = false;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (std::isspace(static_cast<unsigned char>(token[0])) != 0 || token.starts_with("//") ||
        token.starts_with("/*") || token == "automatic" || token == "static") {
      continue;
    }
    if (last == "`include" && token[0] == '"') {
      outline.includes.emplace_back(token.substr(1, token.size() - 2));
    } else if (token == "::") {
      outline.scopes.emplace(last);
    } else if (in_identifier(token[0])) {
      (declaring && token != "class" ? outline.units : outline.names).emplace(token);
    }
    outline.binds |= token == "bind";
    // "interface" is also the type of a port or of a variable.
    declaring = std::ranges::count(kDeclaring, token) != 0 && last != "virtual" && last != "(" &&
                last != ",";
    last = token;
  }
  return outline;
}

}  // namespace pvrdma::cosim
