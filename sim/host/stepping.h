#pragma once

// Blocking without threads. From sc_main these run the kernel; from an SC_THREAD they wait.
// A callback of the simulation cannot block, and gets std::logic_error.

#include <functional>

#include "model/core/time.h"

namespace pvrdma::sim {

/// Stops as soon as `done` holds. False if `limit` passes first, or nothing is left to happen.
bool run_until(const std::function<bool()>& done, Time limit = kNever);
/// Everything due by the end of it has happened.
void run_for(Time duration);
/// False if something is still due after `limit`.
bool run_until_quiet(Time limit = kNever);

}  // namespace pvrdma::sim
