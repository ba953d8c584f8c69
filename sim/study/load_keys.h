#pragma once

// The settings of LoadShape, which are both flags of a test and keys of a flow.

#include <functional>
#include <string>
#include <vector>

#include "sim/workload/load_shape.h"

namespace pvrdma::sim {

struct LoadKey {
  const char* key = "";
  const char* value = "";  ///< Its name in the help.
  const char* help = "";
  /// Throws InputError.
  std::function<void(LoadShape&, const std::string&)> apply;
  std::function<std::string(const LoadShape&)> text;
  bool fits_a_trace = true;  ///< A trace has one thread, and takes its QPs in turn.
};

const std::vector<LoadKey>& load_keys();

}  // namespace pvrdma::sim
