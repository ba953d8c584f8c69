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
  bool skipped = false;  ///< It could not be made, so it has not passed. The summary says why.
  bool warning = false;  ///< The RTL keeps to the rules, but its user should read the summary.
};

/// `rtl` names what was checked.
std::string junit_xml(const std::vector<Check>& checks, const std::string& rtl);

}  // namespace pvrdma::cosim
