#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tb/bench/sample.h"

namespace pvrdma::bench {

struct Case {
  std::string name;
  std::function<Sample()> run;
};

/// Those named speed/... take a fraction of a second, and those named scale/... up to 20 s.
std::vector<Case> all_cases();

}  // namespace pvrdma::bench
