#include "sim/cli/command_table.h"

#include <fmt/format.h>

#include <utility>

namespace pvrdma::sim {

std::unique_ptr<Flags> CommandEntry::flags() const {
  std::string description = summary + "\n\nFor example:";
  for (const std::string& example : examples) description += "\n  pvrdma-sim " + example;
  auto declared = std::make_unique<Flags>("pvrdma-sim " + name, description + "\n");
  command->declare(*declared);
  return declared;
}

std::vector<CommandEntry> all_commands() {
  std::vector<CommandEntry> commands;
  std::string audience;
  const auto add = [&](const char* name, const char* summary, std::unique_ptr<Command> command,
                       std::vector<std::string> examples) {
    commands.push_back({name, audience, summary, std::move(examples), std::move(command)});
  };
  audience = "Start here";
  add("tour", "A first look: latency, its stages and the waves", make_tour_command(), {"tour"});
  audience = "Where does the time go, and what would a change buy?";
  add("run", "Simulate a test or a scenario", make_run_command(),
      {"run write_lat -s 64", "run incast --html incast.html",
       "run send_lat --slice lockstep -n 2 --vcd send.vcd"});
  add("exec", "Run your own verbs or MPI program in simulated time", make_exec_command(),
      {"exec --pair -- ibv_rc_pingpong -g 1 -n 100"});
  add("explain", "Rank the parameters by their effect", make_explain_command(),
      {"explain write_lat -s 64 -n 20"});
  add("sweep", "Simulate the product of some values", make_sweep_command(),
      {"sweep read_lat --vary pcie.gen=3,4,5 --out gen"});
  add("params", "List every parameter", make_params_command(), {"params --preset connectx5"});
  add("calibrate", "Fit a preset to perftest output", make_calibrate_command(),
      {"calibrate write_lat.txt write_bw.txt --out lab.toml"});
  audience = "Is the design right?";
  add("verify", "Run the regression of the RTL slice", make_verify_command(),
      {"verify", "verify --rtl my_rtl --formal --coverage"});
  add("guest", "Run a command in Linux guests", make_guest_command(), {"guest -- ibv_devinfo"});
  return commands;
}

std::string overview_of(const std::vector<CommandEntry>& commands) {
  std::string text = fmt::format("{}.\nUsage: pvrdma-sim [COMMAND [OPTIONS]]\n", kProgramSummary);
  std::string audience;
  for (const CommandEntry& entry : commands) {
    if (std::exchange(audience, entry.audience) != entry.audience) text += "\n" + audience + "\n";
    text += fmt::format("  {:<11}{}\n", entry.name, entry.summary);
  }
  return text +
         "\nWith no command it runs the tour. 'pvrdma-sim COMMAND --help' has examples and the "
         "flags.\n";
}

}  // namespace pvrdma::sim
