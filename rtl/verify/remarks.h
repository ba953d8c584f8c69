#pragma once

#include <string_view>
#include <vector>

#include "rtl/verify/check.h"

namespace pvrdma::cosim {

/// What the bench found that the rules allow of a user's RTL.
struct Remarks {
  std::string_view starved_by_arms;  ///< What was, if anything.
  bool no_idle = false;
  bool no_wake = false;
  bool no_commit = false;

  void add(const Remarks& other);
};

/// One for each remark.
std::vector<Check> warnings(const Remarks& remarks);

}  // namespace pvrdma::cosim
