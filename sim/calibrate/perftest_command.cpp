#include "sim/calibrate/perftest_command.h"

#include <algorithm>
#include <optional>
#include <sstream>
#include <utility>

#include "sim/study/option_scan.h"

namespace pvrdma::sim {
namespace {

/// Undoes what a web page or a word processor does to a command.
std::string as_typed(std::string_view line) {
  std::string text(line);
  for (const auto& [fancy, plain] : {std::pair<std::string_view, const char*>{"\u00a0", " "},
                                     {"\u2013", "--"},
                                     {"\u2014", "--"},
                                     {"\u2011", "-"}}) {
    for (std::size_t at = 0; (at = text.find(fancy, at)) != std::string::npos;) {
      text.replace(at, fancy.size(), plain);
    }
  }
  std::erase_if(text, [](char letter) { return letter == '"' || letter == '\''; });
  // A placeholder, such as <server>, is no redirection.
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos; ++at) {
    const std::size_t end = text.find_first_of("<>", at + 1);
    if (end != std::string::npos && text[end] == '>' && text[end - 1] != ' ') {
      text[at] = text[end] = '_';
    }
  }
  return text;
}

/// Whether what follows a command's arguments ends it with a single ampersand.
bool goes_to_background(std::string_view rest) {
  rest = rest.substr(0, rest.find_first_of(";`"));
  for (std::size_t at = 0; (at = rest.find('&', at)) != std::string_view::npos; ++at) {
    if (rest.substr(at).starts_with("&&")) return false;
    const bool redirects = rest.substr(at).starts_with("&>") ||
                           (at > 0 && (rest[at - 1] == '>' || rest[at - 1] == '|'));
    if (!redirects) return true;
  }
  return false;
}

std::vector<std::string> command_words(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) {
    if (word.starts_with('#')) break;
    // A long dash stands for one hyphen as often as for two.
    words.push_back(word.size() == 3 && word.starts_with("--") ? word.substr(1) : word);
  }
  return words;
}

std::optional<std::string> test_of_program(const std::string& program) {
  if (program.find('$') == std::string::npos) return find_test(program);
  return program.ends_with("_bw") ? "_bw" : program.ends_with("_lat") ? "_lat" : "";
}

PastedCommand scan_command(std::string test, std::vector<std::string> arguments) {
  static const std::vector<OptionSyntax> syntax = [] {
    std::vector<OptionSyntax> all;
    for (const TestFlag& flag : perftest_flags()) all.push_back({flag.names, !flag.value.empty()});
    all.push_back({"-h,--help"});
    return all;
  }();
  const OptionScan scan(std::move(arguments), syntax);
  PastedCommand command{.test = std::move(test), .faults = scan.faults};
  for (const std::string& operand : scan.operands) {
    // A number is that of a redirection, such as 2>&1.
    if (operand.find_first_not_of("0123456789") != std::string::npos) command.server = operand;
  }
  for (const OptionScan::Found& found : scan.options) {
    if (found.index == perftest_flags().size()) continue;
    const TestFlag& flag = perftest_flags()[found.index];
    const std::string value = found.value.value_or("");
    if (flag.bearing != Bearing::none && !flag.is_neutral(value)) {
      command.flags.push_back({&flag, found.name, value});
    }
  }
  return command;
}

}  // namespace

std::vector<PastedCommand> PastedCommand::find_in(std::string_view line) {
  std::vector<PastedCommand> commands;
  if (line.find("ib_") == std::string_view::npos) return commands;
  const std::string text = as_typed(line);
  for (std::size_t at = 0; (at = text.find("ib_", at)) != std::string::npos;) {
    const std::size_t name_end = text.find_first_of(" \t;|&<>`", at);
    const std::optional<std::string> test = test_of_program(text.substr(at, name_end - at));
    at = name_end;
    if (!test || at == std::string::npos) continue;
    const std::size_t end = text.find_first_of(";|&<>`", at);
    PastedCommand command = scan_command(*test, command_words(text.substr(at, end - at)));
    at = end;
    command.in_background =
        end != std::string::npos && goes_to_background(std::string_view(text).substr(end));
    if (command.is_client() || !command.flags.empty() || !command.faults.empty()) {
      commands.push_back(std::move(command));
    }
  }
  return commands;
}

bool PastedCommand::runs(const std::string& test_name) const { return test_name.ends_with(test); }

bool opens_loop(const std::vector<std::string>& words) {
  const auto has = [&words](const char* word) { return std::ranges::count(words, word) != 0; };
  return has("do") && (has("for") || has("while") || words.size() <= 2);
}

}  // namespace pvrdma::sim
