#pragma once

#include <nlohmann/json.hpp>
#include <regex>
#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {

inline Finished exec(const std::string& arguments) {
  return sim("exec " + arguments + " </dev/null");
}

inline Finished scene(const std::string& name, const std::string& flags = "") {
  return exec(flags + " -- '" PVRDMA_SCENES "' " + name);
}

/// What the first group of `pattern` matches; NaN if it does not match.
inline double number_in(const std::string& text, const std::string& pattern) {
  std::smatch found;
  return std::regex_search(text, found, std::regex(pattern)) ? std::stod(found[1]) : NAN;
}

/// The fifth column of the client's row: the typical latency in us, or the rate in Mpps.
inline double perftest_figure(const std::string& flags, const std::string& command) {
  const Finished run = exec(flags + " --pair -- " + command + " -x 1 -F");
  EXPECT_THAT(run, Succeeds());
  return number_in(run.out, R"(\[1\] +\d+ +\d+\s+[\d.]+\s+[\d.]+\s+([\d.]+))");
}

/// The same figure of `run`.
inline double modelled_figure(const std::string& arguments) {
  const auto result = nlohmann::json::parse(sim("run --json - " + arguments).out)["results"][0];
  return arguments.find("_lat") != std::string::npos
             ? result["latency_ns"]["p50"].get<double>() / 1000
             : result["rate_mpps"].get<double>();
}

}  // namespace pvrdma::sim
