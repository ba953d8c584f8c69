#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/core/quantity.h"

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

  explicit Flags(CLI::App& app) : app_(&app) {}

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

  /// Makes the flag declared last compulsory.
  void required();

  /// Throws InputError, or CLI11's call for help.
  void parse(const std::vector<std::string>& arguments);

 private:
  static std::string value_name(Unit unit);
  static std::uint64_t parse_within(const std::string& text, Unit unit, std::uint64_t min,
                                    std::uint64_t max);

  CLI::App* app_;
  std::string group_ = "Options";
  std::vector<std::string>* rest_ = nullptr;
};

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  /// Returns the process's exit code. An InputError becomes 2, and any other exception 1.
  virtual int execute() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

/// Fills in the flags of the command that the arguments name, and returns it; or prints the help
/// or the version, and returns null. Throws InputError.
Command* parse_command_line(const std::vector<CommandEntry>& commands,
                            std::vector<std::string> arguments);

}  // namespace pvrdma::sim
