#include "sim/study/option_scan.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

/// getopt_long returns this plus the index of a long option, and the letter of a short one.
constexpr int kFirstLongOption = 256;
constexpr int kOperand = 1;

using OptionIndex = std::map<std::string, std::size_t>;

OptionIndex index_by_name(const std::vector<OptionSyntax>& syntax) {
  OptionIndex index;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    std::istringstream names(syntax[i].names);
    for (std::string name; std::getline(names, name, ',');) index.emplace(name, i);
  }
  return index;
}

std::string unknown_option(const std::string& typed, const OptionIndex& index) {
  std::vector<std::string> all;
  std::vector<std::string> longer;
  for (const auto& [name, place] : index) {
    all.push_back(name);
    if (name.starts_with(typed)) longer.push_back(name);
  }
  // One letter is as near to any other as to the next.
  if (typed.size() == 2) return fmt::format("unknown flag '{}'", typed);
  if (longer.empty()) return unknown_name("flag", typed, all).what();
  return fmt::format("flag '{}' is ambiguous: it could be {}", typed, fmt::join(longer, ", "));
}

}  // namespace

OptionScan::OptionScan(std::vector<std::string> words, const std::vector<OptionSyntax>& syntax) {
  const OptionIndex index = index_by_name(syntax);
  std::string letters = "-:";  // Operands come in order, and faults are returned, not printed.
  std::vector<option> longs;
  for (const auto& [name, place] : index) {
    const bool takes_value = syntax[place].takes_value;
    if (name.starts_with("--")) {
      longs.push_back({name.c_str() + 2, takes_value ? required_argument : optional_argument,
                       nullptr, kFirstLongOption + static_cast<int>(place)});
    } else {
      letters += name.substr(1) + (takes_value ? ":" : "");
    }
  }
  longs.push_back({});

  words.insert(words.begin(), "");
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  optind = 0;
  int which = 0;
  const auto next = [&] {
    return getopt_long(static_cast<int>(words.size()), argv.data(), letters.c_str(), longs.data(),
                       &which);
  };
  const auto short_name = [](int letter) { return std::string{'-', static_cast<char>(letter)}; };
  for (int code = next(); code != -1; code = next()) {
    const std::string& word = words[optind - 1];
    if (code == kOperand) {
      operands.push_back(word);
    } else if (code == ':') {
      faults.push_back(fmt::format("{} needs a value", word));
    } else if (code == '?') {
      faults.push_back(
          unknown_option(optopt != 0 ? short_name(optopt) : word.substr(0, word.find('=')), index));
    } else {
      const std::string name =
          code < kFirstLongOption ? short_name(code) : std::string("--") + longs[which].name;
      options.push_back({.index = index.at(name), .name = name});
      if (optarg != nullptr) options.back().value = optarg;
    }
  }
  operands.insert(operands.end(), words.begin() + optind, words.end());
}

}  // namespace pvrdma::sim
