#pragma once

#include <memory>

#include "sim/cli/flags.h"

namespace pvrdma::sim {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  /// Returns the process's exit code. An InputError becomes 2, and any other exception 1.
  virtual int execute() = 0;
};

std::unique_ptr<Command> make_tour_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_exec_command();
std::unique_ptr<Command> make_params_command();
std::unique_ptr<Command> make_sweep_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_calibrate_command();
std::unique_ptr<Command> make_verify_command();
std::unique_ptr<Command> make_guest_command();

}  // namespace pvrdma::sim
