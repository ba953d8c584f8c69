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
#include "sim/cli/command_table.h"
#include "sim/cli/outputs.h"

namespace pvrdma::sim {
namespace {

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
  // For the package.
  if (name == "--manual-page") return answer(manual_page(commands));
  if (name == "--bash-completion") return answer(bash_completion(commands));
  if (name == "--help" || name == "-h" || name == "help") return answer(overview_of(commands));
  if (name == "--version") return answer("pvrdma-sim " PVRDMA_VERSION "\n");

  const CommandEntry& entry = find_command(commands, name);
  const std::unique_ptr<Flags> flags = entry.flags();
  if (!flags->parse({arguments.begin() + 1, arguments.end()})) return answer(flags->help());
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
