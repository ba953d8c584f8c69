#pragma once

#include <memory>

#include "sim/cli/flags.h"

namespace pvrdma::sim {

std::unique_ptr<Command> make_guest_command();

}  // namespace pvrdma::sim
