#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/core/quantity.h"
#include "sim/study/option_scan.h"

namespace CLI {
class App;
}

namespace pvrdma::sim {

/// The flags of one command. This keeps CLI11, which is slow to compile, in one file.
///
/// `names` is "-s,--size", or "NAME" for a positional argument. `value` names the value in the
/// help. Whatever is bound must outlive parsing.
class Flags {
 public:
  /// May throw InputError, to which the flag's name is added.
  using Reader = std::function<void(const std::string&)>;

  struct Listed {
    std::vector<std::string> names;
    std::string value;
    std::string help;
  };

  Flags(const std::string& command, const std::string& summary);
  ~Flags();

  /// The heading in the help of the flags that follow.
  void group(std::string heading) { group_ = std::move(heading); }

  void action(const std::string& names, const std::function<void()>& act, const std::string& help);
  void toggle(const std::string& names, bool& target, const std::string& help);
  void read(const std::string& names, const std::string& value, const Reader& reader,
            const std::string& help);
  void text(const std::string& names, const std::string& value, std::string& target,
            const std::string& help);
  /// A flag that repeats.
  void texts(const std::string& names, const std::string& value, std::vector<std::string>& target,
             const std::string& help);
  /// Any number of positional arguments; those after "--" are taken as they are.
  void rest(const std::string& name, std::vector<std::string>& target, const std::string& help);
  /// For a command with other positional arguments: what follows "--", if `is_command` says so of
  /// the whole line.
  void command_after_dashes(std::vector<std::string>& target,
                            std::function<bool(const std::vector<std::string>&)> is_command);

  /// `Target` is a whole number, or an optional one.
  template <typename Target>
  void quantity(const std::string& names, Target& target, Unit unit, std::uint64_t min,
                std::uint64_t max, const std::string& help) {
    read(
        names, value_name(unit),
        [&target, unit, min, max](const std::string& text) {
          target = parse_within(text, unit, min, max);
        },
        help);
  }

  /// A flag of another program, which the help does not list and which gives way to one of the same
  /// name. A command that has any is read as getopt_long would, with abbreviations.
  void foreign(OptionSyntax syntax, std::function<void(const OptionScan::Found&)> act);
  /// Ends the help.
  void footer(const std::string& text);

  /// Makes the flag declared last compulsory.
  void required();

  /// False if the arguments ask for help. Throws InputError.
  bool parse(std::vector<std::string> arguments);
  std::string help() const;
  /// Those that the help shows.
  std::vector<Listed> listed() const;

 private:
  static std::string value_name(Unit unit);
  static std::uint64_t parse_within(const std::string& text, Unit unit, std::uint64_t min,
                                    std::uint64_t max);
  /// Acts on the foreign flags, and spells the others out.
  std::vector<std::string> without_foreign(const std::vector<std::string>& arguments) const;

  std::unique_ptr<CLI::App> app_;
  std::vector<OptionSyntax> foreign_;
  std::vector<std::function<void(const OptionScan::Found&)>> foreign_actions_;
  std::string group_ = "Options";
  std::vector<std::string>* rest_ = nullptr;
  std::function<bool(const std::vector<std::string>&)> is_rest_;
};

}  // namespace pvrdma::sim
