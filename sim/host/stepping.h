#pragma once

// Calls that block. From sc_main they run the kernel; from an SC_THREAD they wait, and any number
// of threads may do so at once. A callback of the simulation cannot block, and gets
// std::logic_error.

#include <functional>

#include "model/core/time.h"

namespace pvrdma::sim {

/// Returns true as soon as `done`, which must not block, holds; or false when `limit` has passed.
/// Without a limit, sc_main gets false once nothing is left to happen, and a thread waits on.
bool run_until(const std::function<bool()>& done, Time limit = kNever);
/// Everything due by the end of it has happened. Throws std::out_of_range if time ends before that.
void run_for(Time duration);
/// False if something is still due after `limit`. For a thread, only the model's activity counts.
bool run_until_quiet(Time limit = kNever);

}  // namespace pvrdma::sim
