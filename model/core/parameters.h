#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/core/quantity.h"

namespace pvrdma {

/// A named view of one field of a parameter struct.
struct Parameter {
  enum class Kind : std::uint8_t { quantity, fraction, toggle, choice };
  struct Limits {
    std::uint64_t min = 0;
    std::uint64_t max = 0;
    bool power_of_two = false;
  };

  std::string name;
  std::string meaning;
  Kind kind = Kind::quantity;
  Unit unit = Unit::count;           ///< Of a quantity.
  Limits limits;                     ///< Of a quantity.
  double max_fraction = 1;           ///< Of a fraction.
  std::vector<std::string> choices;  ///< Of a choice or a toggle.
  std::function<std::string()> get;
  /// Throws InputError, and then leaves the field as it was.
  std::function<void(std::string_view)> set;

  std::string unit_text() const;
  std::string range_text() const;
};

/// The one declaration of each parameter, from which parsing, listing and echoing all come.
///
/// A folder keeps its numbers in a struct whose initialisers are the defaults, and names them in a
/// member `void declare(ParameterTable&)`. The table refers to the struct, which must outlive it.
class ParameterTable {
 public:
  void quantity(std::string name, std::uint64_t& field, Unit unit, Parameter::Limits limits,
                std::string meaning);
  void fraction(std::string name, double& field, double max, std::string meaning);
  void toggle(std::string name, bool& field, std::string meaning);
  /// `choices` names the enumerators from zero.
  template <typename Enum>
  void choice(std::string name, Enum& field, std::vector<std::string> choices,
              std::string meaning) {
    add_choice(
        std::move(name), std::move(choices), std::move(meaning),
        [&field] { return static_cast<std::size_t>(field); },
        [&field](std::size_t index) { field = static_cast<Enum>(index); });
  }

  void choice(std::string name, std::string& field, std::vector<std::string> choices,
              std::string meaning);
  /// Unless it is set, or after it is set to "auto", its value is what `derived` gives.
  void fraction(std::string name, std::optional<double>& field, double max,
                std::function<double()> derived, std::string meaning);

  const std::vector<Parameter>& all() const { return parameters_; }
  std::vector<std::string> names() const;
  /// Null if there is none.
  const Parameter* find(std::string_view name) const;
  /// These throw InputError with the name, the cause and the nearest valid name.
  const Parameter& at(std::string_view name) const;
  void set(std::string_view name, std::string_view text) const;

 private:
  void add_choice(std::string name, std::vector<std::string> choices, std::string meaning,
                  const std::function<std::size_t()>& get,
                  const std::function<void(std::size_t)>& set);

  std::vector<Parameter> parameters_;
};

}  // namespace pvrdma
