#include <fmt/format.h>

#include <sysc/kernel/sc_externs.h>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <vector>

#include "model/core/input_error.h"
#include "sim/cli/flags.h"

namespace pvrdma::sim {
namespace {

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  return commands;
}

int execute_command_line(const std::vector<std::string>& arguments) {
  try {
    const std::vector<CommandEntry> commands = all_commands();
    Command* command = parse_command_line(commands, arguments);
    return command == nullptr ? kExitDone : command->execute();
  } catch (const InputError& error) {
    fmt::print(stderr, "pvrdma-sim: {}\n", error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    fmt::print(stderr, "pvrdma-sim: {}\n", error.what());
    return kExitFailed;
  }
}

}  // namespace
}  // namespace pvrdma::sim

int sc_main(int argc, char* argv[]) {
  return pvrdma::sim::execute_command_line({argv + 1, argv + argc});
}

int main(int argc, char* argv[]) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
