#pragma once

#include <functional>

#include "sim/guest/guest_options.h"
#include "sim/guest/guest_system.h"

namespace pvrdma::sim::guest {

/// Runs in a process of its own, and builds and runs a GuestSystem. Returns its exit code.
using GuestModel = std::function<int(ModelSockets)>;

/// Boots the guests and runs their command. Returns the exit code of the first command that failed,
/// or the model's if it refused its input, or 1 if the run broke off, after saying why on standard
/// error. Nothing that it started is left running, however it ends.
int run_guests(const GuestOptions& options, const GuestModel& model);

}  // namespace pvrdma::sim::guest
