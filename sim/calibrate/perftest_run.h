#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "sim/calibrate/measured_run.h"
#include "sim/calibrate/perftest_banner.h"
#include "sim/calibrate/perftest_command.h"
#include "sim/calibrate/perftest_table.h"

namespace pvrdma::sim {

inline constexpr const char* kLatencyInCycles =
    "with -C its latencies are in cycles, though perftest prints [usec]; run without -C";

/// What one end of perftest printed in one run.
struct PrintedRun {
  Banner banner;
  std::size_t line = 0;
  bool waited_for_client = false;
  bool is_json = false;
  std::string obstacle;  ///< From a message around the banner, such as CUDA's.
  std::vector<ResultRow> rows;
};

/// Some command lines, and the runs that follow them up to the next command line.
struct Transcript {
  struct Command {
    PastedCommand command;
    std::size_t line = 0;
    bool in_loop = false;
  };

  std::vector<Command> commands;
  std::vector<PrintedRun> runs;
};

/// Pairs the runs with their commands, and works out what their figures mean.
void interpret(const Transcript& transcript, const std::string& path, MeasuredRuns& into);

}  // namespace pvrdma::sim
