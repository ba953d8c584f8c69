#pragma once

// Runs of the program, as a user would type them.

#include <cstdint>
#include <string>

#include "tb/cli/json_output.h"

namespace pvrdma::sim {

inline Json first_result(const std::string& arguments) {
  return json_of("run " + arguments).at("results").at(0);
}

inline double mpps(const Json& result) { return result.at("rate_mpps"); }

inline double ns_per_message(const std::string& arguments) {
  return 1000 / mpps(first_result(arguments));
}

inline double miss_ratio(const Json& result, const std::string& cache, const std::string& node) {
  for (const Json& use : result.at("caches")) {
    if (use.at("name") == cache && use.at("component") == node) return use.at("miss_ratio");
  }
  ADD_FAILURE() << "no cache " << cache << " at " << node;
  return -1;
}

/// Zero if there was none of that kind.
inline double pcie_per_operation(const Json& result, const std::string& kind, const char* field) {
  for (const Json& use : result.at("pcie")) {
    if (use.at("name") == kind) return use.at(field);
  }
  return 0;
}

inline double stage_of(const Json& stages, const std::string& name) {
  for (const Json& stage : stages) {
    if (stage.at("name") == name) return stage.at("mean_ns");
  }
  return 0;
}

/// Saves a scenario of one flow from node 0 to node 1, and returns its name.
inline std::string flow_file(const std::string& keys) {
  return save("flow.toml", "schema = 1\n[[flow]]\nname = 'f'\nsrc = 0\ndst = 1\n" + keys + "\n");
}

}  // namespace pvrdma::sim
