#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tb/cli/program.h"

namespace pvrdma::sim {

using Json = nlohmann::json;

inline Json json_of(const std::string& arguments) {
  const Finished finished = sim(arguments + " --json -");
  EXPECT_THAT(finished, Succeeds());
  return Json::parse(finished.out);
}

inline Json json_file(const std::string& path) { return Json::parse(load(path)); }

}  // namespace pvrdma::sim
