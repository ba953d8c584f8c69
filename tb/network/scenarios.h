#pragma once

// Scenarios of a few lines, and their time series.

#include <cstddef>
#include <string>
#include <vector>

#include "tb/load/runs.h"

namespace pvrdma::sim {

/// Saves a scenario of nodes on one switch, and returns its name. `rest` starts inside [params].
inline std::string star_file(int nodes, const std::string& rest) {
  return save("s.toml", "schema=1\nnodes=" + std::to_string(nodes) + "\n[params]\nswitch.hops=1\n" +
                            rest + "\n");
}

inline double mean_ns(const Json& result) { return result.at("latency_ns").at("mean"); }

inline std::vector<double> line_of(const Json& report, const std::string& kind,
                                   const std::string& name) {
  for (const Json& line : report.at("series").at("lines")) {
    if (line.at("kind") != kind || line.at("name") != name) continue;
    std::vector<double> values;
    for (const Json& value : line.at("values"))
      values.push_back(value.is_null() ? 0 : value.get<double>());
    return values;
  }
  ADD_FAILURE() << "no line " << name << " of " << kind;
  return {0};
}

/// Over the whole steps of the second half of the first `ms`.
inline double steady(const Json& report, const std::string& kind, const std::string& name,
                     double ms) {
  const std::vector<double> values = line_of(report, kind, name);
  const auto end =
      static_cast<std::size_t>(ms * 1e6 / report.at("series").at("step_ns").get<double>());
  const std::size_t first = end / 2 + 1;
  double sum = 0;
  for (std::size_t i = first; i < end; ++i) sum += values.at(i);
  return sum / static_cast<double>(end - first);
}

}  // namespace pvrdma::sim
