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

/// Those named speed/... take a fraction of a second, scale/... up to 20 s, and long/... a minute.
std::vector<Case> all_cases();

}  // namespace pvrdma::bench
