#pragma once

#include <fstream>
#include <regex>
#include <string>
#include <vector>

namespace pvrdma::test {

/// Two bound sockets, as "module.socket", or as "socket" for one of the adapter's own.
struct Binding {
  std::string from;
  std::string to;

  auto operator<=>(const Binding&) const = default;
  bool is_inner() const {
    return from.find('.') != std::string::npos && to.find('.') != std::string::npos;
  }
  /// For an outer binding, the adapter's own socket; otherwise the initiator.
  const std::string& name() const { return to.find('.') == std::string::npos ? to : from; }
  friend std::ostream& operator<<(std::ostream& out, const Binding& binding) {
    return out << binding.from << " -> " << binding.to;
  }
};

/// The solid arrows of the drawing in docs/architecture.md.
inline std::vector<Binding> drawn_bindings() {
  const std::regex arrow(R"re( *(\w+) -- "(\w+) → (\w+)" --> (\w+))re");
  const auto socket = [](const std::string& module, const std::string& name) {
    return module == "host" || module == "network" ? name : module + "." + name;
  };
  std::vector<Binding> bindings;
  std::ifstream page(PVRDMA_SOURCE_DIR "/docs/architecture.md");
  std::smatch match;
  for (std::string line; std::getline(page, line);) {
    if (std::regex_match(line, match, arrow))
      bindings.push_back({socket(match[1], match[2]), socket(match[4], match[3])});
  }
  return bindings;
}

}  // namespace pvrdma::test
