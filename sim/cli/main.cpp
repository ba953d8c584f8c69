#include <fmt/format.h>
#include <sysc/kernel/sc_externs.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "model/core/input_error.h"
#include "sim/cli/commands.h"
#include "sim/cli/flags.h"
#include "sim/cli/outputs.h"

namespace pvrdma::sim {
namespace {

struct CommandEntry {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  commands.push_back(
      {"tour", "A first look: latency, its stages and the waves", make_tour_command()});
  commands.push_back({"run", "Simulate a test or a scenario", make_run_command()});
  commands.push_back(
      {"exec", "Run your own verbs or MPI program in simulated time", make_exec_command()});
  commands.push_back({"params", "List every parameter", make_params_command()});
  commands.push_back({"sweep", "Simulate the product of some values", make_sweep_command()});
  commands.push_back({"explain", "Rank the parameters by their effect", make_explain_command()});
  commands.push_back({"calibrate", "Fit a preset to perftest output", make_calibrate_command()});
  commands.push_back({"verify", "Run the regression of the RTL slice", make_verify_command()});
  commands.push_back({"guest", "Run a command in Linux guests", make_guest_command()});
  return commands;
}

std::string overview_of(const std::vector<CommandEntry>& commands) {
  std::string text =
      "A SystemC model of the PVRDMA adapter, co-simulated with an RTL slice.\n"
      "Usage: pvrdma-sim [COMMAND [OPTIONS]]\n\nCommands:\n";
  for (const CommandEntry& entry : commands) {
    text += fmt::format("  {:<11}{}\n", entry.name, entry.summary);
  }
  return text +
         "\nWith no command it runs the tour. 'pvrdma-sim COMMAND --help' lists the flags.\n";
}

const CommandEntry& find_command(const std::vector<CommandEntry>& commands,
                                 const std::string& name) {
  std::vector<std::string> names;
  if (name.starts_with('-')) throw unknown_name("flag", name, {"--help", "--version"});
  for (const CommandEntry& entry : commands) {
    if (entry.name == name) return entry;
    names.push_back(entry.name);
  }
  if (name.ends_with("_lat") || name.ends_with("_bw") || name.ends_with(".toml")) {
    throw InputError(fmt::format("unknown command '{0}'; did you mean 'run {0}'?", name));
  }
  throw unknown_name("command", name, names);
}

int dispatch(std::vector<std::string> arguments) {
  const auto answer = [](const std::string& text) {
    print_to_stdout(text);
    return kExitDone;
  };
  if (arguments.empty()) arguments.emplace_back("tour");
  const std::string& name = arguments.front();
  const std::vector<CommandEntry> commands = all_commands();
  if (name == "--help" || name == "-h" || name == "help") return answer(overview_of(commands));
  if (name == "--version") return answer("pvrdma-sim " PVRDMA_VERSION "\n");

  const CommandEntry& entry = find_command(commands, name);
  Flags flags("pvrdma-sim " + name, entry.summary);
  entry.command->declare(flags);
  if (!flags.parse({arguments.begin() + 1, arguments.end()})) return answer(flags.help());
  return entry.command->execute();
}

/// Unwinding would need memory too. No output has a name before it is whole, so none is left.
[[noreturn]] void exit_out_of_memory() {
  std::fputs(
      "pvrdma-sim: out of memory; raise this process's limit (see ulimit -v), or use fewer nodes "
      "or flows\n",
      stderr);
  std::_Exit(kExitFailed);
}

int execute_command_line(const std::vector<std::string>& arguments) {
  std::set_new_handler(exit_out_of_memory);
  try {
    return dispatch(arguments);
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
