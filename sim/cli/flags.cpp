#include "sim/cli/flags.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "model/core/input_error.h"

namespace pvrdma::sim {
namespace {

std::vector<std::string> names_of(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  return names;
}

std::vector<std::string> flag_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    std::ranges::copy(names_of(*option), std::back_inserter(names));
  }
  return names;
}

void refuse_leftovers(const CLI::App& app) {
  bool past_flags = false;
  for (const std::string& argument : app.remaining()) {
    past_flags |= argument == "--";
    if (argument == "--") continue;
    if (!past_flags && argument.size() > 1 && argument.front() == '-') {
      throw unknown_name("flag", argument.substr(0, argument.find('=')), flag_names(app));
    }
    throw InputError(fmt::format("unexpected argument '{}'", argument));
  }
}

}  // namespace

Flags::Flags(const std::string& command, const std::string& summary)
    : app_(std::make_unique<CLI::App>(summary, command)) {
  app_->allow_extras();
  app_->get_formatter()->column_width(34);
}

Flags::~Flags() = default;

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

void Flags::command_after_dashes(std::vector<std::string>& target,
                                 std::function<bool(const std::vector<std::string>&)> is_command) {
  rest_ = &target;
  is_rest_ = std::move(is_command);
}

void Flags::foreign(OptionSyntax syntax, std::function<void(const OptionScan::Found&)> act) {
  foreign_.push_back(std::move(syntax));
  foreign_actions_.push_back(std::move(act));
}

void Flags::footer(const std::string& text) { app_->footer(text); }

std::vector<std::string> Flags::without_foreign(const std::vector<std::string>& arguments) const {
  std::vector<OptionSyntax> syntax;
  for (const CLI::Option* option : app_->get_options()) {
    if (!option->nonpositional()) continue;
    syntax.push_back({fmt::format("{}", fmt::join(names_of(*option), ",")),
                      option->get_items_expected_max() != 0});
  }
  const std::size_t own = syntax.size();
  syntax.insert(syntax.end(), foreign_.begin(), foreign_.end());

  const OptionScan scan(arguments, syntax);
  if (!scan.faults.empty()) throw InputError(scan.faults.front());
  std::vector<std::string> words;
  for (const OptionScan::Found& found : scan.options) {
    if (found.index >= own) {
      foreign_actions_[found.index - own](found);
    } else if (syntax[found.index].takes_value) {
      words.insert(words.end(), {found.name, found.value.value()});
    } else {
      words.push_back(found.value ? found.name + "=" + *found.value : found.name);
    }
  }
  words.emplace_back("--");
  words.insert(words.end(), scan.operands.begin(), scan.operands.end());
  return words;
}

bool Flags::parse(std::vector<std::string> arguments) {
  std::vector<std::string> rest;
  if (const auto dashes = std::ranges::find(arguments, "--");
      rest_ != nullptr && dashes != arguments.end() && (!is_rest_ || is_rest_(arguments))) {
    rest.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  if (!foreign_.empty()) arguments = without_foreign(arguments);
  std::vector<std::string> reversed(arguments.rbegin(), arguments.rend());
  try {
    app_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(*app_);
    throw InputError(fmt::format("{}; see '{} --help'", error.what(), app_->get_name()));
  }
  refuse_leftovers(*app_);
  if (!rest.empty()) rest_->insert(rest_->end(), rest.begin(), rest.end());
  return true;
}

std::string Flags::help() const { return app_->help(); }

std::vector<Flags::Listed> Flags::listed() const {
  std::vector<Listed> all;
  for (const CLI::Option* option : app_->get_options()) {
    if (option->get_group().empty()) continue;
    const bool is_flag = option->nonpositional();
    all.push_back({is_flag ? names_of(*option) : std::vector{option->get_name()},
                   is_flag ? option->get_type_name() : "", option->get_description()});
  }
  return all;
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

}  // namespace pvrdma::sim
