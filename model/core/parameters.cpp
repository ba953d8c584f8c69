#include "model/core/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "model/core/input_error.h"

namespace pvrdma {
namespace {

std::string describe_limits(const Parameter::Limits& limits, Unit unit) {
  return fmt::format("{} to {}{}", format_quantity(limits.min, unit),
                     format_quantity(limits.max, unit),
                     limits.power_of_two ? ", a power of two" : "");
}

double fraction_up_to(double max, std::string_view text) {
  const double value = parse_fraction(text);
  if (value <= max) return value;
  throw InputError(fmt::format("'{}' is outside its range, 0% to {}", text, format_fraction(max)));
}

}  // namespace

std::string Parameter::unit_text() const {
  switch (kind) {
    case Kind::quantity: return std::string(name_of(unit));
    case Kind::fraction: return "fraction";
    case Kind::toggle: return "switch";
    case Kind::choice: break;
  }
  return "choice";
}

std::string Parameter::range_text() const {
  if (kind == Kind::quantity) return describe_limits(limits, unit);
  if (kind == Kind::fraction) return "0% to " + format_fraction(max_fraction);
  return fmt::format("{}", fmt::join(choices, ", "));
}

void ParameterTable::quantity(std::string name, std::uint64_t& field, Unit unit,
                              Parameter::Limits limits, std::string meaning) {
  parameters_.push_back({
      .name = std::move(name),
      .meaning = std::move(meaning),
      .unit = unit,
      .limits = limits,
      .get = [&field, unit] { return format_quantity(field, unit); },
      .set =
          [&field, unit, limits](std::string_view text) {
            const std::uint64_t value = parse_quantity(text, unit);
            if (value < limits.min || value > limits.max ||
                (limits.power_of_two && !std::has_single_bit(value))) {
              throw InputError(fmt::format("'{}' is outside its range, {}", text,
                                           describe_limits(limits, unit)));
            }
            field = value;
          },
  });
}

void ParameterTable::fraction(std::string name, double& field, double max, std::string meaning) {
  parameters_.push_back({
      .name = std::move(name),
      .meaning = std::move(meaning),
      .kind = Parameter::Kind::fraction,
      .max_fraction = max,
      .get = [&field] { return format_fraction(field); },
      .set = [&field, max](std::string_view text) { field = fraction_up_to(max, text); },
  });
}

void ParameterTable::fraction(std::string name, std::optional<double>& field, double max,
                              std::function<double()> derived, std::string meaning) {
  parameters_.push_back({
      .name = std::move(name),
      .meaning = std::move(meaning),
      .kind = Parameter::Kind::fraction,
      .max_fraction = max,
      .get = [&field,
              derived = std::move(derived)] { return format_fraction(field.value_or(derived())); },
      .set =
          [&field, max](std::string_view text) {
            field = lower_case(trimmed(text)) == "auto" ? std::nullopt
                                                        : std::optional(fraction_up_to(max, text));
          },
  });
}

void ParameterTable::choice(std::string name, std::string& field, std::vector<std::string> choices,
                            std::string meaning) {
  const auto get = [&field, choices] {
    return static_cast<std::size_t>(std::ranges::find(choices, field) - choices.begin());
  };
  const auto set = [&field, choices](std::size_t index) { field = choices[index]; };
  add_choice(std::move(name), std::move(choices), std::move(meaning), get, set);
}

void ParameterTable::toggle(std::string name, bool& field, std::string meaning) {
  parameters_.push_back({
      .name = std::move(name),
      .meaning = std::move(meaning),
      .kind = Parameter::Kind::toggle,
      .choices = {"off", "on"},
      .get = [&field] { return std::string(field ? "on" : "off"); },
      .set = [&field](std::string_view text) { field = parse_switch(text); },
  });
}

void ParameterTable::add_choice(std::string name, std::vector<std::string> choices,
                                std::string meaning, const std::function<std::size_t()>& get,
                                const std::function<void(std::size_t)>& set) {
  Parameter parameter{
      .name = std::move(name), .meaning = std::move(meaning), .kind = Parameter::Kind::choice};
  parameter.get = [get, choices] { return choices.at(get()); };
  parameter.set = [set, choices](std::string_view text) {
    const auto found = std::ranges::find(choices, lower_case(trimmed(text)));
    if (found == choices.end()) throw unknown_name("value", text, choices);
    set(static_cast<std::size_t>(found - choices.begin()));
  };
  parameter.choices = std::move(choices);
  parameters_.push_back(std::move(parameter));
}

std::vector<std::string> ParameterTable::names() const {
  std::vector<std::string> names;
  names.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) names.push_back(parameter.name);
  return names;
}

const Parameter* ParameterTable::find(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  return found == parameters_.end() ? nullptr : &*found;
}

const Parameter& ParameterTable::at(std::string_view name) const {
  const Parameter* parameter = find(name);
  if (parameter == nullptr) throw unknown_name("parameter", name, names());
  return *parameter;
}

void ParameterTable::set(std::string_view name, std::string_view text) const {
  const Parameter& parameter = at(name);
  try {
    parameter.set(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace pvrdma
