#include <sysc/kernel/sc_externs.h>

#include <csignal>
#include <cstdlib>
#include <exception>
#include <vector>

#include "model/core/input_error.h"
#include "sim/cli/commands.h"
#include "sim/cli/flags.h"
#include "sim/cli/outputs.h"
#include "sim/cli/verify_command.h"

namespace pvrdma::sim {
namespace {

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  commands.push_back(
      {"tour", "A first look: latency, its stages and the waves", make_tour_command()});
  commands.push_back({"run", "Simulate a test or a scenario", make_run_command()});
  commands.push_back({"params", "List every parameter", make_params_command()});
  commands.push_back({"sweep", "Simulate the product of some values", make_sweep_command()});
  commands.push_back({"explain", "Rank the parameters by their effect", make_explain_command()});
  commands.push_back({"calibrate", "Fit a preset to perftest output", make_calibrate_command()});
  commands.push_back({"verify", "Run the regression of the RTL slice", make_verify_command()});
  commands.push_back({"guest", "Run a command in Linux guests", make_guest_command()});
  return commands;
}

int execute_command_line(const std::vector<std::string>& arguments) {
  try {
    const std::vector<CommandEntry> commands = all_commands();
    Command* command = parse_command_line(commands, arguments);
    return command == nullptr ? kExitDone : command->execute();
  } catch (const InputError& error) {
    complain(error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    complain(error.what());
    return kExitFailed;
  }
}

}  // namespace
}  // namespace pvrdma::sim

int sc_main(int argc, char* argv[]) {
  return pvrdma::sim::execute_command_line({argv + 1, argv + argc});
}

int main(int argc, char* argv[]) {
  // A closed pipe, or a file that grows past its limit, is then a failed write like any other.
  // Unlike SIG_IGN, a handler does not pass to the programs that this one starts.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
