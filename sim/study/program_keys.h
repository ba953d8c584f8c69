#pragma once

#include <string>
#include <vector>

#include "model/core/setting.h"
#include "sim/workload/program.h"

namespace pvrdma::sim {

/// What can be said of a program: `--KEY` on the command line, and KEY in a sweep.
struct ProgramKey {
  const char* key;
  const char* value;  ///< For the help; empty for a switch.
  const char* help;
};
const std::vector<ProgramKey>& program_keys();
/// Null if there is none.
const ProgramKey* find_program_key(const std::string& key);

/// Applies the keys among `stated`. Adds to `settings` those that the nodes need, and to `files`
/// those that decide the result. Throws InputError.
void read_program(Program& program, const std::vector<Setting>& stated,
                  std::vector<Setting>& settings, std::vector<std::string>& files);
/// Switches off, with a warning, the design options that would need another provider.
void drop_provider_options(Program& program, std::vector<Setting>& settings);
/// For every output.
std::string describe_computing(const Program& program);

}  // namespace pvrdma::sim
