#pragma once

#include <string>
#include <vector>

namespace pvrdma::posix {

/// Words that a POSIX shell reads back as they are.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace pvrdma::posix
