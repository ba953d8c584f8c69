#pragma once

#include <string>
#include <vector>

#include "sim/study/trace_file.h"
#include "sim/system/system_params.h"
#include "sim/workload/scenario.h"

namespace pvrdma::sim {

struct ScenarioFile {
  Scenario scenario;
  std::vector<Setting> settings;   ///< The cables of its topology, then its [params].
  std::vector<std::string> files;  ///< Itself, then those that it names.
};

/// Whether a key belongs to a scenario or a test rather than to the simulated system: it has no
/// dot, or is flow.NAME.KEY or collective.NAME.KEY.
bool is_workload_key(const std::string& key);

/// `below` and `above` are the settings that the file's [params] beat and are beaten by. Workload
/// keys in `above` change the scenario itself. Throws InputError with the file, line and cause.
ScenarioFile read_scenario(const std::string& path, const std::vector<Setting>& below = {},
                           const std::vector<Setting>& above = {}, TraceCache* traces = nullptr);

}  // namespace pvrdma::sim
