#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace pvrdma {

/// The user asked for something that cannot be done. The message names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The candidate with the smallest edit distance from `name`, ignoring letter case.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

/// "unknown KIND 'NAME'; did you mean 'NEAREST'?"
InputError unknown_name(std::string_view kind, std::string_view name,
                        const std::vector<std::string>& candidates);

}  // namespace pvrdma
