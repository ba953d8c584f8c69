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

/// Those named speed/... take a second or so each, and those named scale/... up to a minute.
std::vector<Case> all_cases();

}  // namespace pvrdma::bench
