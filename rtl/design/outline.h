#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pvrdma::cosim {

/// As much of a SystemVerilog file as tells what it needs. Every branch of an `ifdef counts.
struct Outline {
  std::set<std::string> units;   ///< The modules, interfaces and packages that it declares.
  std::set<std::string> names;   ///< Every identifier.
  std::set<std::string> scopes;  ///< Those that stand before "::".
  std::vector<std::string> includes;
  bool binds = false;
};

Outline outline_of(std::string_view text);

}  // namespace pvrdma::cosim
