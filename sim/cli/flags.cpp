#include "sim/cli/flags.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "model/core/input_error.h"
#include "sim/report/output_file.h"

namespace pvrdma::sim {
namespace {

std::vector<std::string> flag_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
  }
  return names;
}

void refuse_leftovers(const CLI::App& app) {
  for (const std::string& argument : app.remaining()) {
    if (argument == "--") continue;
    if (argument.size() > 1 && argument.front() == '-') {
      throw unknown_name("flag", argument.substr(0, argument.find('=')), flag_names(app));
    }
    throw InputError(fmt::format("unexpected argument '{}'", argument));
  }
}

std::string overview_of(const std::vector<CommandEntry>& commands) {
  std::string text =
      "A SystemC model of the PVRDMA adapter, co-simulated with an RTL slice.\n"
      "Usage: pvrdma-sim [COMMAND [OPTIONS]]\n\nCommands:\n";
  for (const CommandEntry& entry : commands) {
    text += fmt::format("  {:<11}{}\n", entry.name, entry.summary);
  }
  return text +
         "\nWith no command it runs the tour. 'pvrdma-sim COMMAND --help' lists the flags.\n";
}

const CommandEntry& find_command(const std::vector<CommandEntry>& commands,
                                 const std::string& name) {
  std::vector<std::string> names;
  if (name.starts_with('-')) throw unknown_name("flag", name, {"--help", "--version"});
  for (const CommandEntry& entry : commands) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  if (name.ends_with("_lat") || name.ends_with("_bw") || name.ends_with(".toml")) {
    throw InputError(fmt::format("unknown command '{0}'; did you mean 'run {0}'?", name));
  }
  throw unknown_name("command", name, names);
}

}  // namespace

void Flags::action(const std::string& names, const std::function<void()>& act,
                   const std::string& help) {
  app_->add_flag_callback(names, act, help)->group(group_);
}

void Flags::toggle(const std::string& names, bool& target, const std::string& help) {
  action(names, [&target] { target = true; }, help);
}

void Flags::read(const std::string& names, const std::string& value, const Reader& reader,
                 const std::string& help) {
  const auto callback = [names, reader](const CLI::results_t& results) {
    try {
      if (results.back().empty()) throw InputError("the value is empty");
      reader(results.back());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", names.substr(names.rfind(',') + 1), error.what()));
    }
    return true;
  };
  app_->add_option(names, callback, help)->type_name(value)->group(group_)->take_last();
}

void Flags::text(const std::string& names, const std::string& value, std::string& target,
                 const std::string& help) {
  read(names, value, [&target](const std::string& text) { target = text; }, help);
}

void Flags::texts(const std::string& names, const std::string& value,
                  std::vector<std::string>& target, const std::string& help) {
  const auto callback = [&target](const CLI::results_t& results) {
    target = results;
    return true;
  };
  app_->add_option(names, callback, help)->type_name(value)->group(group_)->take_all();
}

void Flags::rest(const std::string& name, std::vector<std::string>& target,
                 const std::string& help) {
  texts(name, "...", target, help);
  app_->get_options().back()->allow_extra_args();
  rest_ = &target;
}

void Flags::parse(const std::vector<std::string>& arguments) {
  const auto end = rest_ != nullptr ? std::ranges::find(arguments, "--") : arguments.end();
  std::vector<std::string> reversed(std::make_reverse_iterator(end), arguments.rend());
  try {
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw;
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(*app_);
    throw InputError(fmt::format("{}; see '{} --help'", error.what(), app_->get_name()));
  }
  refuse_leftovers(*app_);
  if (end != arguments.end()) rest_->insert(rest_->end(), end + 1, arguments.end());
}

void Flags::required() { app_->get_options().back()->required(); }

std::string Flags::value_name(Unit unit) {
  switch (unit) {
    case Unit::time: return "TIME";
    case Unit::size: return "SIZE";
    case Unit::count: return "N";
    default: return "RATE";
  }
}

std::uint64_t Flags::parse_within(const std::string& text, Unit unit, std::uint64_t min,
                                  std::uint64_t max) {
  const std::uint64_t value = parse_quantity(text, unit);
  if (value < min || value > max) {
    throw InputError(fmt::format("'{}' is outside its range, {} to {}", text,
                                 format_quantity(min, unit), format_quantity(max, unit)));
  }
  return value;
}

Command* parse_command_line(const std::vector<CommandEntry>& commands,
                            std::vector<std::string> arguments) {
  if (arguments.empty()) arguments.emplace_back("tour");
  const std::string name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_to_stdout(overview_of(commands));
    return nullptr;
  }
  if (name == "--version") {
    print_to_stdout("pvrdma-sim " PVRDMA_VERSION "\n");
    return nullptr;
  }
  const CommandEntry& entry = find_command(commands, name);
  CLI::App app(entry.summary, "pvrdma-sim " + name);
  app.allow_extras();
  app.get_formatter()->column_width(34);
  Flags flags(app);
  entry.command->declare(flags);

  try {
    flags.parse({arguments.begin() + 1, arguments.end()});
  } catch (const CLI::CallForHelp&) {
    print_to_stdout(app.help());
    return nullptr;
  }
  return entry.command.get();
}

}  // namespace pvrdma::sim
