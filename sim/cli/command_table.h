#pragma once

// Every command, and what the help, the manual page and the shell's completion say of it.

#include <memory>
#include <string>
#include <vector>

#include "sim/cli/commands.h"

namespace pvrdma::sim {

inline constexpr const char* kProgramSummary =
    "A model of an RDMA adapter, its host and its fabric, co-simulated with RTL";

struct CommandEntry {
  std::string name;
  std::string audience;  ///< The heading that it stands under.
  std::string summary;
  std::vector<std::string> examples;  ///< What follows the program's name.
  std::unique_ptr<Command> command;

  /// With the command's flags declared.
  std::unique_ptr<Flags> flags() const;
};

std::vector<CommandEntry> all_commands();
std::string overview_of(const std::vector<CommandEntry>& commands);
/// In troff.
std::string manual_page(const std::vector<CommandEntry>& commands);
std::string bash_completion(const std::vector<CommandEntry>& commands);

}  // namespace pvrdma::sim
