#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace pvrdma::sim {

struct OptionSyntax {
  std::string names;  ///< Such as "-s,--size". It has a long name.
  bool takes_value = false;
};

/// A command line as getopt_long reads it: "-aF", "-s64", "--size=64", and "--dur" for
/// "--duration". Where two options share a name, the first has it.
struct OptionScan {
  struct Found {
    std::size_t index = 0;  ///< Into the syntax.
    std::string name;       ///< "-s" or "--size", whichever was typed.
    std::optional<std::string> value;
  };

  OptionScan(std::vector<std::string> words, const std::vector<OptionSyntax>& syntax);

  std::vector<Found> options;
  std::vector<std::string> operands;
  /// A message for each option that is unknown or ambiguous, or lacks its value.
  std::vector<std::string> faults;
};

}  // namespace pvrdma::sim
