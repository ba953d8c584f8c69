#pragma once

#include <memory>

#include "sim/cli/flags.h"

namespace pvrdma::sim {

std::unique_ptr<Command> make_tour_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_params_command();
std::unique_ptr<Command> make_sweep_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_calibrate_command();
std::unique_ptr<Command> make_guest_command();

}  // namespace pvrdma::sim
