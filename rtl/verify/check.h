#pragma once

#include <string>
#include <vector>

namespace pvrdma::cosim {

/// The outcome of one part of the regression.
struct Check {
  std::string group;
  std::string name;
  bool passed = false;
  std::string summary;  ///< One line.
  std::string details;
};

std::string junit_xml(const std::vector<Check>& checks);

}  // namespace pvrdma::cosim
