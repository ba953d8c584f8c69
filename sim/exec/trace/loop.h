#pragma once

// Finds, by single steps, the loops in which a thread waits on memory and makes no call.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/exec/trace/tracee.h"

namespace pvrdma::exec {

struct Loop {
  std::uint64_t address = 0;  ///< Of its lowest instruction.
  /// It changes a counter in each turn, so it may yet end by itself.
  bool counts = false;
  /// It has a `pause`, as one that waits for a lock does.
  bool pauses = false;
  /// Unless it counts: a hash of the registers and the stack after each step of one turn.
  std::vector<std::size_t> states;
};

struct Probe {
  std::optional<Stop> stop;  ///< The thread came to one by itself.
  std::optional<Loop> loop;
};

/// Leaves a thread that is in a loop at the same place of it, wherever it was interrupted.
Probe find_loop(Tracee& tracee, std::size_t most_steps);
/// Runs one turn of a loop that does not count. The result has no loop if the thread has left it.
Probe run_turn(Tracee& tracee, const Loop& loop);

}  // namespace pvrdma::exec
